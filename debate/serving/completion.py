"""Assembling a reply from an OpenAI chat completion, whole or in chunks."""

import re
from typing import Any

from debate.serving.answer import Answer
from debate.serving.engine import OnDelta, RetryableError
from debate.serving.messages import Finish, Reply, Token, Usage

_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), "stop"),
    **dict.fromkeys(("length", "repetition", "model_length", "max_tokens"), "length"),
    "content_filter": "filtered",
}
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_IMPOSSIBLE = -9999.0


class Completion:
    def __init__(self, answer: Answer, logprobs: int, on_delta: OnDelta | None) -> None:
        self._answer = answer
        self._wanted_logprobs = logprobs
        self._on_delta = on_delta
        self._tokens: list[Token] = []
        self._finish: Finish | None = None
        self._usage: dict[str, Any] = {}
        self._chunks = 0

    def add(self, chunk: dict[str, Any]) -> None:
        if chunk.get("error"):
            raise RetryableError("the server reported an error in the middle of its reply")
        self._usage = chunk.get("usage") or self._usage
        for choice in (chunk.get("choices") or [])[:1]:
            message = choice.get("delta") or choice.get("message") or {}
            text = _storable(message.get("content"))
            reasoning = _storable(message.get("reasoning") or message.get("reasoning_content"))
            self._answer.raw += text
            self._answer.reasoning += reasoning
            self._chunks += 1
            if text and self._on_delta:
                self._on_delta(text)
            if room := self._wanted_logprobs - len(self._tokens):
                tokens = (choice.get("logprobs") or {}).get("content") or ()
                self._tokens += map(_token, tokens[:room])
            if reason := choice.get("finish_reason"):
                if reason not in _FINISHES:
                    raise RetryableError(f"the server ended the reply with {str(reason)[:40]!r}")
                self._finish = _FINISHES[reason]

    def reply(self, seconds: float, default_finish: Finish | None) -> Reply:
        finish = self._finish or default_finish
        if finish is None or not self._chunks:
            raise RetryableError("the reply was empty, or broke off before its end")
        thinking, text = self._answer.split(finish)
        usage = Usage(
            prompt_tokens=self._usage.get("prompt_tokens") or 0,
            completion_tokens=self._usage.get("completion_tokens") or self._chunks,
            cached_tokens=(self._usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            or 0,
        )
        return Reply(
            text=text,
            thinking=thinking,
            logprobs=tuple(self._tokens),
            finish=finish,
            usage=usage,
            seconds=round(seconds, 3),
        )


def _token(entry: dict[str, Any]) -> Token:
    top = [(_storable(top["token"]), _finite(top)) for top in entry.get("top_logprobs") or ()]
    return Token(text=_storable(entry["token"]), logprob=_finite(entry), top=tuple(top))


def _finite(entry: dict[str, Any]) -> float:
    logprob = entry["logprob"]
    return min(logprob, 0.0) if logprob is not None and logprob > _IMPOSSIBLE else _IMPOSSIBLE


def _storable(text: str | None) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot hold."""
    return _LONE_SURROGATE.sub("\ufffd", text) if text else ""
