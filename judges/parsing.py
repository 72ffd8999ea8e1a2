"""Reading a verdict, and the winner's probability, out of a reply."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import from_json

from judges.thinking import split_thinking
from judges.verdict import Verdict, Winner

MAX_LOG_ODDS = 30.0

_FENCE = re.compile(r"```(?:json)?\s*(\{.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)
_FENCE_MARK = re.compile("```(?:json)?", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x1f]")
_LENIENT = json.JSONDecoder(strict=False)
_LOSER = {"A": re.compile(r"\bB\b"), "B": re.compile(r"\bA\b")}
_WINNER = re.compile(r'"winner"\s*:\s*"([AB])')
_CLOSED_WINNER = re.compile(r'"winner"\s*:\s*"[AB]"')


def json_in(reply: str) -> str | None:
    """The reply's JSON object, freed of thinking and of a code fence. None for free prose."""
    answer = split_thinking(reply)[1]
    fenced = [answer] if answer.startswith("{") else _FENCE.findall(answer)
    if len(fenced) != 1:
        return None
    text: str = fenced[0].strip()
    try:
        return text[: _LENIENT.raw_decode(text)[1]]
    except (ValueError, RecursionError):
        return text


def prose_in(reply: str) -> str:
    """What the answer says outside its JSON."""
    outside = split_thinking(reply)[1].replace(json_in(reply) or "", "")
    return _FENCE_MARK.sub("", outside).strip()


def parse_verdict(reply: str) -> Verdict | None:
    """The JSON may stop anywhere after the winner, as it does in the order without reasons."""
    text = json_in(reply)
    if text is None or len(_CLOSED_WINNER.findall(text)) != 1:
        return None
    try:
        fields = from_json(_CONTROL.sub(" ", text), allow_partial="trailing-strings")
    except (ValueError, TypeError):
        return None
    winner, reasons = fields.get("winner"), fields.get("reasons") or ""
    # Prose that speaks of the loser may be overruling the JSON, or quoting it as an example.
    if winner not in ("A", "B") or (
        text != reply.strip() and _LOSER[winner].search(prose_in(reply))
    ):
        return None
    if not isinstance(reasons, str):
        reasons = " ".join(map(str, reasons)) if isinstance(reasons, list) else json.dumps(reasons)
    cut_short = reasons and not text.endswith("}")
    return Verdict(winner=winner, reasons=reasons.strip() + ("\u2026" if cut_short else ""))


def winner_log_odds(tokens: Sequence[Mapping[str, Any]], winner: Winner) -> float | None:
    """Log-odds for A, from logprobs in OpenAI's form. A token may join the letter to a quote."""
    spelt = "".join(token["token"] for token in tokens)
    found = list(_WINNER.finditer(spelt))
    if not found or found[-1][1] != winner:
        return None
    key_start, letter = found[-1].start(), found[-1].start(1)
    start = 0
    for token in tokens:
        if start + len(token["token"]) > letter:
            break
        start += len(token["token"])

    alternatives = [(top["token"], top["logprob"]) for top in token.get("top_logprobs") or ()]
    if token["token"] not in dict(alternatives):
        alternatives.append((token["token"], token["logprob"]))
    chances = {"A": 0.0, "B": 0.0}
    for text, logprob in alternatives:
        if match := _WINNER.match(spelt[:start] + text, key_start):
            chances[match[1]] += math.exp(logprob)
    if not chances[winner]:
        return None

    # A letter that is not listed is no likelier than the last one listed, or than what is left.
    listed = [math.exp(logprob) for _, logprob in alternatives]
    unlisted = max(min(*listed, 1 - sum(listed)), math.exp(-MAX_LOG_ODDS))
    log_odds = math.log(chances["A"] or unlisted) - math.log(chances["B"] or unlisted)
    return max(-MAX_LOG_ODDS, min(MAX_LOG_ODDS, log_odds))
