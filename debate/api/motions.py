"""`debate motions`."""

import logging
from os import PathLike, fspath

from pydantic import ValidationError

from debate.config import MotionSource
from debate.config.loading import describe_problems
from debate.errors import DebateError
from debate.inputs.motions import draw_motions, load_motions

logger = logging.getLogger(__name__)


def motions(
    source: str | PathLike[str] = "builtin",
    *,
    split: str = "train",
    column: str | None = None,
    revision: str | None = None,
    count: int | None = None,
    seed: int = 0,
) -> list[dict[str, str]]:
    """Each `motion` with its `info` slide, from `builtin`, a file or a Hub dataset.

    With `count`, they are the ones that a new run with that count and seed would debate.
    """
    try:
        settings = MotionSource(
            source=fspath(source), split=split, column=column, revision=revision, count=count
        )
    except ValidationError as error:
        raise DebateError(f"These settings are not valid:\n{describe_problems(error)}") from None
    found = load_motions(settings)
    logger.info(
        "Motions: %s. Repeats dropped: %s. Junk rows dropped: %s.%s",
        *(f"{number:,}" for number in (len(found.motions), found.repeats, found.junk)),
        f" Revision: {found.revision}." if found.revision else "",
    )
    if count and count > len(found.motions):
        logger.warning("%s were asked for, but the source has no more.", f"{count:,}")
    chosen = found.motions if count is None else draw_motions(found.motions, count, seed)
    return [{"motion": motion.text, "info": motion.info} for motion in chosen]
