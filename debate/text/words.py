"""Word counts that also make sense for scripts written without spaces."""

import re
from itertools import islice

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
_KANA = "\u3040-\u30ff\uff66-\uff9f"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_WIDE_PUNCTUATION = "\u3001-\u303f\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65"
UNSPACED = _HAN + _KANA + _SOUTHEAST_ASIAN

# Runs of about one word's length stand in for a segmenter, which would need a dictionary.
WORD = re.compile(
    f"[{_HAN}]{{1,2}}|[{_KANA}]{{1,3}}|[{_SOUTHEAST_ASIAN}]{{1,5}}"
    f"|[^\\s{UNSPACED}{_WIDE_PUNCTUATION}]+"
)


def count_words(text: str) -> int:
    return len(text.split() if text.isascii() else WORD.findall(text))


def first_words(text: str, count: int) -> str:
    """The text up to where word `count + 1` begins."""
    beyond = next(islice(WORD.finditer(text), count, None), None)
    return text if beyond is None else text[: beyond.start()].rstrip()
