"""Putting short questions to a model, through the log."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any, TypeVar

from pydantic_core import from_json

from debate.serving.identity import Identified
from debate.serving.launchers import Need
from debate.serving.log import Caller, Log
from debate.serving.probation import Probation
from debate.serving.tokens import ample_prompt_tokens, typical_tokens
from debate.text.words import count_words
from judges.parsing import json_in

Read = TypeVar("Read")

FILTERED = "(withheld by the server's content filter)"

_CHOICE_TOKENS = 48


def host_of(model: Identified) -> str:
    """What tells apart served models that share a name and have no `revision` to do so."""
    return "" if model.revision else " ".join(sorted(model.entry.urls))


class Respondent:
    """Answers under a schema, at temperature 0 and without thinking first."""

    def __init__(self, log: Log, model: Identified, max_tokens: int = _CHOICE_TOKENS) -> None:
        self.model = model
        self._log = log
        self._probation = Probation()
        # A server may make its model think, whatever the request asks.
        self._max_tokens = max_tokens + ((model.thinking or 0) if model.weights is None else 0)

    def need(self, longest_prompt: str) -> Need:
        least = typical_tokens(count_words(longest_prompt))
        ample = ample_prompt_tokens(longest_prompt)
        return Need(self.model, least + self._max_tokens, ample + self._max_tokens)

    async def ask(
        self, prompt: str, fields: Mapping[str, Any], read: Callable[[str], Read | None]
    ) -> Read:
        """Passes over stored replies that `read` makes nothing of, and tries at most once more."""
        from debate.serving.chat_model import PoolChatModel

        schema = {
            "title": "Answer",
            "type": "object",
            "properties": dict(fields),
            "required": list(fields),
            "additionalProperties": False,
        }
        thinking = None if self.model.thinking is None else 0
        for attempt in count():
            caller = Caller(self._log, self.model, ("probe", host_of(self.model), attempt))
            chat = PoolChatModel(ask=caller.ask, max_tokens=self._max_tokens, thinking=thinking)
            reply = await chat.ainvoke(prompt, json_schema=schema)
            filtered = reply.response_metadata["finish_reason"] == "filtered"
            text = FILTERED if filtered else str(reply.text)
            if (answer := read(text)) is not None or caller.new_calls:
                break
        self._probation.record(text if answer is None else None)
        assert answer is not None
        return answer

    async def choose(
        self, prompt: str, options: Sequence[str], synonyms: Mapping[str, str] = {}
    ) -> str:
        """One of `options`. A server that ignores the schema may also give the bare option."""
        known = {_key(option): option for option in options}
        known |= {_key(synonym): option for synonym, option in synonyms.items()}

        def read(text: str) -> str | None:
            return known.get(_key(str(fields_in(text).get("answer", text))))

        return await self.ask(prompt, {"answer": {"type": "string", "enum": list(options)}}, read)


def fields_in(reply: str, *, cut_strings: bool = False) -> dict[str, Any]:
    """What a reply's JSON object holds, as far as it goes."""
    try:
        partial: Any = "trailing-strings" if cut_strings else True
        return dict(from_json(json_in(reply) or "{}", allow_partial=partial))
    except ValueError:
        return {}


def _key(answer: str) -> str:
    return " ".join(answer.casefold().strip(" \n.\"'*").split())
