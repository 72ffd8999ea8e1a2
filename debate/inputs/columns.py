"""Finding the wanted columns among a file's headers."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from debate.errors import DebateError

LINE = "line"
"""The column in which a reader says where each row came from."""

_SHOWN_HEADERS = 20


class MissingColumnError(DebateError):
    """Lets a caller add how its user can name the column."""


@dataclass(frozen=True)
class Column:
    """Headers match whatever their case, spaces and punctuation: `Model A` is `model_a`."""

    name: str
    """Its name in the frame that is returned."""
    headers: tuple[str, ...] = ()
    """What a file may call it, the preferred first. If none are given, `name`."""
    required: bool = True

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.headers or (self.name,)


def header_key(header: str) -> str:
    folded = unicodedata.normalize("NFKC", header).casefold()
    return "".join(filter(str.isalnum, folded)) or folded.strip()


def match_columns(headers: Sequence[str], columns: Sequence[Column], source: str) -> dict[str, int]:
    """The position of each column that is present. A missing required one is an error."""
    keys = [header_key(header) for header in headers]
    found = {}
    for column in columns:
        spelling = next((s for s in column.spellings if header_key(s) in keys), None)
        if spelling is None:
            if column.required:
                raise _missing(column.spellings, headers, source)
        elif keys.count(header_key(spelling)) > 1:
            raise DebateError(f"{source} has two columns called {spelling!r}. Rename one.")
        else:
            found[column.name] = keys.index(header_key(spelling))
    if not found:
        raise _missing([column.spellings[0] for column in columns], headers, source)
    return found


def _missing(spellings: Sequence[str], headers: Sequence[str], source: str) -> DebateError:
    named = [repr(header.strip()[:40]) for header in headers if header.strip()]
    present = ", ".join(named[:_SHOWN_HEADERS]) + (", ..." if named[_SHOWN_HEADERS:] else "")
    *others, last = map(repr, spellings)
    wanted = f"{', '.join(others)} or {last}" if others else last
    return MissingColumnError(
        f"{source} has no column called {wanted}. It has: {present or 'none'}."
    )
