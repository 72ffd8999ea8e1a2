"""One call's tokens, and the rules for what may follow them."""

import random

import numpy as np
from numpy.typing import NDArray

from debate.serving.embedded.call import Call
from debate.serving.embedded.draft import Draft
from debate.serving.embedded.grammar import Grammar
from debate.serving.embedded.vocabulary import Vocabulary
from debate.serving.engine import RejectedError
from debate.serving.messages import Finish, Reply, Token, Usage

Alternatives = list[tuple[int, float]]


class Row:
    def __init__(self, call: Call, vocabulary: Vocabulary, context: int) -> None:
        self.call = call
        self.request = request = call.request
        self._vocabulary = vocabulary
        self.tokens, thinking = vocabulary.prompt(request)
        self.prompt_length = len(self.tokens)
        if not 0 < self.prompt_length < context:
            raise RejectedError(
                f"the prompt has {self.prompt_length} tokens, "
                f"but the maximum context length is {context}, reply included"
            )
        self.limit = min(context, self.prompt_length + request.allowance)
        self.cached_tokens: int | None = None
        self._seed = random.getrandbits(64) if request.seed is None else request.seed
        self._logprobs: list[Token] = []
        self._grammar = None
        if request.json_schema is not None and not request.thinking:
            thinking = False  # There is no budget for it, so the schema applies at once.
        self._draft = Draft(request, thinking)
        self._may_think = bool(request.thinking and not thinking and vocabulary.think_token)
        if request.json_schema is not None:
            self._grammar = Grammar(
                vocabulary.guide, request.json_schema, thinking or self._may_think
            )
        if request.allowance <= 0:
            self._finish("length")
        elif not self._may_think:
            self._take_forced()

    @property
    def wants_logprobs(self) -> bool:
        return len(self._logprobs) < self.request.logprobs and not self._draft.thinking

    def chance(self) -> float:
        """A uniform draw for the next token, whatever else is in the batch or was retried."""
        return random.Random(f"{self._seed} {len(self.tokens)}").random()

    def allowed(self) -> NDArray[np.bool_] | None:
        if self._grammar is None or self._draft.thinking:
            return None
        allowed = self._grammar.allowed()
        if self._may_think:
            allowed[self._vocabulary.think_token] = True
        return allowed

    def advance(self, token: int, logprob: float, top: Alternatives) -> None:
        self._take(token, logprob, top)
        self._take_forced()

    def _take_forced(self) -> None:
        """They need no choice, so they go through the model together."""
        if self._grammar and not self.call.over and not self._draft.thinking:
            for token in self._grammar.forced():
                if not self.call.over:
                    self._take(token, 0.0, [(token, 0.0)])

    def _take(self, token: int, logprob: float, top: Alternatives) -> None:
        vocabulary, draft = self._vocabulary, self._draft
        self.tokens.append(token)
        self._may_think = False
        if token in vocabulary.end_tokens:
            return self._finish("stop")
        was_thinking = draft.thinking
        draft.write(vocabulary.spell(token))
        if self._grammar and not (was_thinking or draft.thinking):
            self._grammar.consume(token)
        if self.wants_logprobs and not was_thinking and draft.answering:
            labelled = tuple((vocabulary.label(other), value) for other, value in top)
            self._logprobs.append(
                Token(text=vocabulary.label(token), logprob=logprob, top=labelled)
            )
        if draft.stopped or (self._grammar and self._grammar.complete):
            return self._finish("stop")
        if len(self.tokens) >= self.limit or draft.answer.has_enough_words():
            return self._finish("length")
        return self.call.stream(draft.unstreamed(final=False))

    def _finish(self, finish: Finish) -> None:
        self.call.stream(self._draft.unstreamed(final=True))
        thinking, text = self._draft.answer.split(finish)
        usage = Usage(
            prompt_tokens=self.prompt_length,
            completion_tokens=len(self.tokens) - self.prompt_length,
            cached_tokens=self.cached_tokens or 0,
        )
        logprobs = tuple(self._logprobs)
        self.call.answer(
            Reply(text=text, thinking=thinking, logprobs=logprobs, finish=finish, usage=usage)
        )
