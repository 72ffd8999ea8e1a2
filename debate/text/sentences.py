"""Sentence ends."""

import re

_CLOSERS = "\"'\u201d\u2019\u00bb)\\]*_\u300d\u300f\uff09"
_END = re.compile(
    f"[.!?\u2026\u061f\u0964]{{1,6}}[{_CLOSERS}]{{0,6}}(?=\\s|$)"
    f"|[\u3002\uff01\uff1f]{{1,6}}[{_CLOSERS}]{{0,6}}"
)
# A full stop after a title, an initial, a dotted abbreviation or a list number ends nothing.
_NOT_AN_END = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|Sen|Gov|Gen|Jr|vs|v|cf|al|approx|[A-Z]|(?:[A-Za-z]\.)+[A-Za-z])"
    r"|(?:^|\n|[.:!?] )[ \t*#]*\d{1,2})\Z"
)
_LOOK_BACK = 16


def split_sentences(text: str) -> tuple[list[str], str]:
    """The full sentences, each with the space before it, and the unfinished rest."""
    sentences, start = [], 0
    for end in _END.finditer(text):
        before = max(0, end.start() - _LOOK_BACK)
        if end[0] != "." or not _NOT_AN_END.search(text, before, end.start()):
            sentences.append(text[start : end.end()])
            start = end.end()
    return sentences, text[start:]
