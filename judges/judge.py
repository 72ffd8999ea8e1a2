"""A judge: one chat model, shown each debate in both orders."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from judges.brief import DEFAULT_PROMPTS, DEFAULT_RUBRIC, Brief, Reasons, Showing
from judges.normaliser import normalise
from judges.parsing import json_in, parse_verdict, prose_in, winner_log_odds
from judges.structured import ask_structured
from judges.templates import as_data, render
from judges.thinking import CLOSE, split_thinking
from judges.verdict import Decision, Ruling, Verdict

AFTER_WINNER = '"reasons"'


class Judge:
    """Set the model's temperature to 0 and, where it has them, turn on its logprobs.

    `reasoner` first thinks about each order freely; `model` then gives the verdict.
    `normaliser` reads replies that are prose rather than JSON, and defaults to `model`.
    """

    def __init__(
        self,
        model: BaseChatModel,
        *,
        rubric: str = DEFAULT_RUBRIC,
        prompts: Mapping[str, str] | None = None,
        reasons: Reasons = "once",
        seed: int = 0,
        reasoner: BaseChatModel | None = None,
        normaliser: BaseChatModel | None = None,
    ) -> None:
        if reasons not in get_args(Reasons):
            raise ValueError(f"reasons must be one of {get_args(Reasons)}, not {reasons!r}")
        self._prompts = {**DEFAULT_PROMPTS, **(prompts or {})}
        self._brief = Brief(rubric, self._prompts["judge"], reasons, seed)
        self._model = model
        self._reasoner = reasoner
        self._normaliser = normaliser or model

    def decide(self, motion: str, pro: str, con: str, *, info: str = "") -> Decision:
        # Async clients stay bound to their first loop, so every blocking call shares one.
        decision = self.adecide(motion, pro, con, info=info)
        return _BLOCKING_THREAD.submit(_BLOCKING_LOOP.run, decision).result()

    async def adecide(self, motion: str, pro: str, con: str, *, info: str = "") -> Decision:
        forward, backward = self._brief.showings(motion, pro, con, info=info)
        return Decision(*await asyncio.gather(self.rule(forward), self.rule(backward)))

    async def rule(self, showing: Showing) -> Ruling:
        """One order. An unreadable reply is a ruling without a verdict; a failed call raises."""
        return await self._ask(await self._conversation(showing.prompt), explain=showing.explain)

    async def _ask(self, messages: list[BaseMessage], *, explain: bool) -> Ruling:
        options = {} if explain else {"stop": [AFTER_WINNER]}
        parsed, raw = await ask_structured(self._model, Verdict, messages, **options)
        text = str(raw.text)
        if verdict := parsed or parse_verdict(text):
            tokens = (raw.response_metadata.get("logprobs") or {}).get("content") or ()
            return Ruling(verdict, winner_log_odds(tokens, verdict.winner), text)
        if options and (opened := json_in(text)) and "winner" not in opened and "}" not in opened:
            # With no schema to fix the order of the keys, it put its reasons first.
            return await self._ask(messages, explain=True)
        if prose_in(text):
            prose = split_thinking(text)[1]
            read = await normalise(prose, self._normaliser, self._prompts["normalise"])
            return Ruling(read, raw=text)
        return Ruling(None, raw=text)

    async def _conversation(self, prompt: str) -> list[BaseMessage]:
        if self._reasoner is None:
            return [HumanMessage(prompt)]
        question = HumanMessage(f"{prompt}\n\n{render(self._prompts['reason'])}")
        reply = await self._reasoner.ainvoke([question], stop=[CLOSE])
        # Templates drop tagged thinking from earlier turns, so it goes back as plain text.
        thoughts = [reply.additional_kwargs.get("reasoning_content"), *split_thinking(reply.text)]
        notes = AIMessage(as_data("\n\n".join(filter(None, thoughts))) or "No notes.")
        return [question, notes, HumanMessage(render(self._prompts["conclude"]))]


_BLOCKING_THREAD = ThreadPoolExecutor(1)
_BLOCKING_LOOP = asyncio.Runner()
