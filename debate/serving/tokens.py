"""Token estimates, for planning before any tokenizer is loaded."""

import math

from debate.text.words import count_words

TYPICAL_PER_WORD = 1.35


def typical_tokens(words: float) -> int:
    return math.ceil(words * TYPICAL_PER_WORD)


def ample_tokens(words: float, language: str = "English") -> int:
    """Enough for nearly any text of this length. Other languages split into more tokens."""
    return math.ceil(words * (2 if language.casefold() == "english" else 5))


def ample_prompt_tokens(text: str) -> int:
    """With room for what a chat template adds."""
    return 400 + ample_tokens(count_words(text), "English" if text.isascii() else "any")
