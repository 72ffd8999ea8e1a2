"""Holding an answer to a JSON schema."""

import json
from typing import Any

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from debate.serving.engine import RejectedError

# The spacing that models have mostly seen. Free whitespace could use up the whole allowance.
_SPACING = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Grammar:
    def __init__(self, guide: LLTokenizer, schema: dict[str, Any], after_thinking: bool) -> None:
        self._guide = guide
        gap = r"/\n{1,2}/?" if after_thinking else ""
        lark = f"start: {gap} answer\nanswer: %json {json.dumps(schema | {'x-guidance': _SPACING})}"
        self._matcher = LLMatcher(guide, LLMatcher.grammar_from_lark(lark), log_level=0)
        self._check()

    @property
    def complete(self) -> bool:
        return self._matcher.is_stopped()

    def allowed(self) -> NDArray[np.bool_]:
        bits = np.frombuffer(self._matcher.compute_bitmask(), np.uint8)
        self._check()
        return np.unpackbits(bits, bitorder="little").view(np.bool_)

    def forced(self) -> list[int]:
        """The tokens that must come next."""
        text = self._matcher.compute_ff_bytes()
        if text.endswith(b': "'):
            # Left open, the quote could join one choice in a token but not another, and the
            # choices would not be alternatives at one position.
            tokens = self._guide.tokenize_bytes(text)
            if self._guide.decode_bytes(tokens) == text:
                return tokens
        return self._matcher.compute_ff_tokens()

    def consume(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._check()

    def _check(self) -> None:
        if self._matcher.is_error():
            raise RejectedError(f"the schema cannot be enforced: {self._matcher.get_error()}")
