"""Motions from any source: cleaned, without repeats, and drawn in a seeded order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from debate.config import MotionSource
from debate.errors import DebateError
from debate.inputs.files import is_hub_id
from debate.inputs.motion_rows import TABLE_SUFFIXES, Row, dataset_rows, file_rows
from debate.inputs.motion_wording import names_the_house, parse_motion, reads_as_slide, repeat_key
from debate.text.digest import digest

MAX_MOTION_CHARACTERS = 5_000
MAX_INFO_CHARACTERS = 20_000

_BUILTIN = Path(__file__).with_name("builtin_motions.txt")
_FILE_SUFFIXES = {*TABLE_SUFFIXES, ".txt", ".md", ".xlsx", ".xls", ".gz", ".zip"}
_SLIDES_COMPARED = 20


@dataclass(frozen=True)
class Motion:
    text: str
    info: str = ""
    """The info slide, which debaters and judges see with the motion."""


@dataclass(frozen=True)
class MotionSet:
    motions: tuple[Motion, ...]
    repeats: int = 0
    junk: int = 0
    revision: str | None = None
    """The Hub commit that was read."""


def is_file_source(source: MotionSource) -> bool:
    """Whether the source is meant as a file or folder on this machine, even a missing one."""
    name = source.source
    return name != "builtin" and (
        not is_hub_id(name) or Path(name).suffix.lower() in _FILE_SUFFIXES
    )


def load_motions(source: MotionSource) -> MotionSet:
    """Every motion that the source yields, in its own order. `count` is for `draw_motions`."""
    path, revision = Path(source.source).expanduser(), None
    if source.source == "builtin":
        rows = file_rows(_BUILTIN, None)
    elif not is_file_source(source):
        rows, revision = dataset_rows(source, None)
    elif path.is_dir():
        rows, _ = dataset_rows(source, path)
    elif not path.exists():
        raise DebateError(
            f"There is no file called {path}. Motions come from a file, from a Hub dataset "
            "(owner/name) or from `builtin`."
        )
    else:
        rows = file_rows(path, source.column)
    found = _without_junk(rows, source.source)
    if not found:
        raise DebateError(f"{source.source} holds no motions.")
    motions = _without_repeats(found)
    return MotionSet(motions, len(found) - len(motions), len(rows) - len(found), revision)


def draw_motions(
    motions: Iterable[Motion], count: int | None, seed: int, keep: Sequence[Motion] = ()
) -> list[Motion]:
    """`keep`, then the rest, up to `count` in all.

    A motion's place comes from its own hash, so neither `count` nor the order of the rows
    changes which of two motions is drawn first.
    """
    kept = {_identity(motion) for motion in keep}
    others = {_identity(motion): motion for motion in motions}
    order = sorted(others.keys() - kept, key=lambda identity: digest(seed, *identity))
    return [*keep, *(others[identity] for identity in order)][:count]


def _identity(motion: Motion) -> tuple[str, str]:
    return repeat_key(motion.text), repeat_key(motion.info)


def _without_junk(rows: list[Row], source: str) -> list[Motion]:
    motions = []
    for row in rows:
        if len(row.motion) > MAX_MOTION_CHARACTERS or len(row.info) > MAX_INFO_CHARACTERS:
            raise DebateError(
                f"{source}, at {row.line}: the limits are {MAX_MOTION_CHARACTERS:,} characters "
                f"for a motion and {MAX_INFO_CHARACTERS:,} for an info slide. "
                f"It begins {row.motion[:40]!r}."
            )
        text, info = parse_motion(row.motion, row.info)
        if text:
            motions.append(Motion(text, info))
    # Only among motions in the parliamentary form is plain prose sure to be a misplaced slide.
    if 2 * sum(names_the_house(motion.text) for motion in motions) > len(motions):
        return [motion for motion in motions if not reads_as_slide(motion.text)]
    return motions


def _without_repeats(motions: list[Motion]) -> tuple[Motion, ...]:
    copies: dict[str, list[Motion]] = {}
    for motion in motions:
        copies.setdefault(repeat_key(motion.text), []).append(motion)
    return tuple(motion for group in copies.values() for motion in _distinct(group))


def _distinct(copies: list[Motion]) -> list[Motion]:
    """The copy with the fullest slide, and any whose slide sets a different scene."""
    kept: dict[str, Motion] = {}
    vocabularies: list[set[str]] = []
    for copy in sorted(copies, key=lambda motion: (-len(motion.info), motion.text, motion.info)):
        words = set(copy.info.casefold().split())
        alike = (2 * len(words & other) >= len(words | other) for other in vocabularies)
        if not kept or (words and not any(alike)):
            kept.setdefault(repeat_key(copy.info), copy)
            vocabularies = [*vocabularies[-_SLIDES_COMPARED:], words]
    return list(kept.values())
