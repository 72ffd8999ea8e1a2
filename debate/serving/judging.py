"""A `Judge` whose calls go through the log, for tournaments and probes alike."""

import asyncio
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

from debate.config import Judging
from debate.serving.engine import CallError, EngineDeadError
from debate.serving.identity import Identified
from debate.serving.launchers import Need
from debate.serving.log import Caller, Draw, Log
from debate.serving.tokens import ample_prompt_tokens, ample_tokens, typical_tokens
from debate.store.cost import Cost
from debate.text.digest import digest
from debate.text.templates import require_shown, template_errors
from debate.text.words import count_words
from judges.brief import DEFAULT_RUBRIC, Brief, Showing
from judges.templates import render
from judges.verdict import Decision, Ruling

if TYPE_CHECKING:
    from judges.judge import Judge

# The winner comes within this many tokens, even in fenced and indented JSON.
_WINNER_TOKENS = 16


@dataclass(frozen=True)
class Hearing:
    decision: Decision
    cost: Cost
    failure: CallError | None
    """Set if a call failed, as opposed to giving a reply that could not be read."""

    @property
    def unreadable(self) -> str | None:
        orders = (self.decision.pro_first, self.decision.con_first)
        return next((order.raw for order in orders if not order.verdict), None)


@dataclass(frozen=True, eq=False)
class LoggedJudge:
    model: Identified
    judging: Judging
    prompts: dict[str, str]
    """Every key of `judges.brief.DEFAULT_PROMPTS`."""
    seed: int
    normaliser: Identified | None = None

    @cached_property
    def brief(self) -> Brief:
        reasons = self.model.entry.reasons or self.judging.reasons
        return Brief(
            self.judging.rubric or DEFAULT_RUBRIC, self.prompts["judge"], reasons, self.seed
        )

    @property
    def key(self) -> str:
        """Covers all that can change a verdict."""
        helpers = [model.fingerprint for model in self.models]
        settings = (self.brief.reasons, self.judging.max_tokens, self.model.thinking, self.seed)
        return digest(helpers, self.brief.rubric, self.prompts, settings)

    @property
    def models(self) -> list[Identified]:
        """What to hold. Our own engines enforce the schema, so only a URL can give prose."""
        needs_normaliser = self.normaliser is not None and self.model.weights is None
        return (
            [self.model, self.normaliser] if needs_normaliser and self.normaliser else [self.model]
        )

    def check_prompts(self) -> None:
        sample = {"motion": "motion-0", "a.text": "speech-1", "b.text": "speech-2"}
        with template_errors("judge"):
            for info in ("", "background"):
                shown = self.brief.showings(*sample.values(), info=info)[0]
                require_shown("judge", shown.prompt, sample)
        for name in ("reason", "conclude"):
            with template_errors(name):
                render(self.prompts[name])
        with template_errors("normalise"):
            rendered = render(self.prompts["normalise"], ruling="prose-0")
            require_shown("normalise", rendered, {"ruling": "prose-0"})

    def needs(self, motion: str, info: str, words: int, language: str) -> list[Need]:
        """For the longest motion, and this many words from both sides together."""
        frame = self.brief.showings(motion, "", "", info=info)[0].prompt
        output = self.judging.max_tokens + (self.model.thinking or 0)
        least = typical_tokens(count_words(frame) + words) + output
        ample = ample_prompt_tokens(frame) + ample_tokens(words, language) + output
        reading = [Need(model, output, 2 * output + 512) for model in self.models[1:]]
        return [Need(self.model, least, ample), *reading]

    async def hear(self, log: Log, draw: Draw, showings: tuple[Showing, Showing]) -> Hearing:
        cost = Cost()
        orders = (self._rule(log, (*draw, i), showing, cost) for i, showing in enumerate(showings))
        rulings, failure = [], None
        for outcome in await asyncio.gather(*orders, return_exceptions=True):
            if isinstance(outcome, CallError):
                failure = failure if isinstance(failure, EngineDeadError) else outcome
                outcome = Ruling(None)
            if isinstance(outcome, BaseException):
                raise outcome
            rulings.append(outcome)
        return Hearing(Decision(*rulings), cost, failure)

    async def _rule(self, log: Log, draw: Draw, showing: Showing, cost: Cost) -> Ruling:
        """Passes over stored replies that were unreadable, and makes at most one new attempt."""
        for attempt in count():
            callers = [Caller(log, model, (*draw, attempt), cost) for model in self.models]
            ruling = await self._judge(callers[0], callers[-1]).rule(showing)
            if ruling.verdict or any(caller.new_calls for caller in callers):
                break
        return ruling

    def _judge(self, caller: Caller, normaliser: Caller) -> "Judge":
        from debate.serving.chat_model import PoolChatModel
        from judges.judge import Judge

        def answering(caller: Caller, logprobs: int) -> PoolChatModel:
            thinking = caller.model.thinking
            # A server may make its model think again, whatever the request asks.
            headroom = (thinking or 0) if caller.model.weights is None else 0
            return PoolChatModel(
                ask=caller.ask,
                max_tokens=self.judging.max_tokens + headroom,
                thinking=None if thinking is None else 0,
                logprobs=logprobs,
            )

        budget = self.model.thinking
        return Judge(
            answering(caller, _WINNER_TOKENS),
            prompts=self.prompts,
            reasoner=PoolChatModel(ask=caller.ask, max_tokens=0, thinking=budget)
            if budget
            else None,
            normaliser=answering(normaliser, 0),
        )
