"""Opening a user's file, with errors that name the cause."""

import re
from pathlib import Path

from debate.errors import DebateError

LINES = re.compile(r"[^\n]*\n|[^\n]+")
"""Goes through a large text without holding a second copy of it."""

_SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}
_ARCHIVES = {".gz", ".zip", ".bz2", ".xz", ".zst"}


def is_hub_id(source: str) -> bool:
    """Whether it reads owner/name, and nothing on this disk is called that."""
    return (
        bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source, re.ASCII)) and not Path(source).exists()
    )


def check_file(path: Path, max_bytes: int) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise DebateError(f"Cannot read {path}: {error.strerror}.") from None
    if not path.is_file():
        raise DebateError(f"{path} is not a file.")
    if size > max_bytes:
        raise DebateError(f"{path} is over {max_bytes / 1e6:,.0f} MB, the limit for such a file.")
    if path.suffix.lower() in _SPREADSHEETS:
        raise DebateError(f'{path} is a spreadsheet. Save it as "CSV UTF-8", and give that file.')
    if path.suffix.lower() in _ARCHIVES:
        raise DebateError(f"{path} is compressed. Unpack it first.")


def read_text(path: Path) -> str:
    """Every kind of line end becomes a newline."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DebateError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DebateError(
            f'{path} is not UTF-8 text (line {line}). Save it as UTF-8; in Excel, "CSV UTF-8".'
        ) from None
