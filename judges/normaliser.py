"""Turning a judge's free prose into a verdict, by asking a model what it says."""

from typing import Literal

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from pydantic import BaseModel, ConfigDict

from judges.parsing import parse_verdict
from judges.structured import ask_structured
from judges.templates import as_data, render
from judges.verdict import Verdict


class Reading(BaseModel):
    """The winner that a ruling names."""

    model_config = ConfigDict(extra="forbid")

    # Without a way out, the schema would force a guess from prose that names no winner.
    winner: Literal["A", "B", "none"]
    reasons: str


async def normalise(prose: str, model: BaseChatModel, template: str) -> Verdict | None:
    prompt = render(template, ruling=as_data(prose))
    parsed, raw = await ask_structured(model, Reading, [HumanMessage(prompt)])
    read = parse_verdict(parsed.model_dump_json() if parsed else raw.text)
    return read and Verdict(winner=read.winner, reasons=prose)
