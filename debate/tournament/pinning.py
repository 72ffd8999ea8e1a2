"""Fixing a run's motions, prompts and seats at first use."""

import logging
import sqlite3
from collections.abc import Collection
from pathlib import Path
from typing import Any

from debate.config import Config, Experiment, MotionSource
from debate.config.experiment import PromptName
from debate.errors import DebateError
from debate.inputs.motions import Motion, draw_motions, is_file_source, load_motions
from debate.serving.identity import Identified
from debate.store.pins import Pins
from debate.text.digest import digest
from judges.brief import DEFAULT_PROMPTS, DEFAULT_RUBRIC
from judges.templates import packaged

logger = logging.getLogger(__name__)

TECHNIQUES = ("evidence-first", "socratic", "storytelling")


def pin_experiment(db: sqlite3.Connection, config: Config) -> tuple[Experiment, list[Motion]]:
    """The experiment with nothing left to a default that an upgrade could change."""
    experiment = config.experiment()
    motions, revision = _pin_motions(Pins(db, "motions"), config.motions, config.seed)
    _check_settings_are_used(experiment, motions)
    own = {name: packaged(__package__, name) for name in ("speech", "continue")}
    prompts = {name: _pin_text(db, name, text) for name, text in (own | DEFAULT_PROMPTS).items()}
    rubric = experiment.judging.rubric or _pin_text(db, "rubric", DEFAULT_RUBRIC)
    filled = {
        "prompts": prompts | {str(name): text for name, text in experiment.prompts.items()},
        "judging": experiment.judging.model_copy(update={"rubric": rubric}),
        "motions": experiment.motions.model_copy(update={"revision": revision}),
    }
    return experiment.model_copy(update=filled), motions


def pin_technique(db: sqlite3.Connection, technique: str | None) -> str:
    name = "-".join((technique or "").casefold().replace("_", " ").split())
    return (
        _pin_text(db, name, packaged(__package__, name)) if name in TECHNIQUES else technique or ""
    )


def pin_seat(db: sqlite3.Connection, role: str, model: Identified, names: Collection[str]) -> str:
    """A lasting name for an entry, under which its pairings and draws are stored.

    An entry that differs only in name from one no longer in `names` has been renamed, and
    keeps that seat. Twins that are both entered get a seat each, and so separate samples.
    """
    pins, name = Pins(db, f"{role} seats"), model.entry.name
    settings = model.entry.model_dump(
        include={"url", "sampling", "technique", "thinking", "reasons"}
    )
    likeness = digest(model.fingerprint, settings)
    seats: dict[str, dict[str, str]] = pins.all()
    named = (seat for seat, held in seats.items() if held["name"] == name)
    renamed = (s for s, h in seats.items() if h["likeness"] == likeness and h["name"] not in names)
    unused = name if name not in seats else f"{name}\n{len(seats)}"
    seat = next(named, None) or next(renamed, unused)
    pins.set(seat, {"name": name, "likeness": likeness})
    return seat


def has_own_contestants(db: sqlite3.Connection) -> bool:
    return bool(Pins(db, "contestant seats").all())


def _check_settings_are_used(experiment: Experiment, motions: list[Motion]) -> None:
    """Most are only warned of, since a user's own prompt may spell them out itself."""
    slides = any(motion.info for motion in motions)
    in_force: list[tuple[PromptName, str, object]] = [
        ("speech", "language", experiment.language != "English"),
        ("speech", "instruction", any(turn.instruction for turn in experiment.format)),
        ("speech", "info", slides),
        ("judge", "info", slides),
    ]
    for prompt, variable, is_set in in_force:
        if is_set and variable not in experiment.prompts.get(prompt, variable):
            logger.warning(
                "prompts.%s has no {{ %s }}, so models will not see it.", prompt, variable
            )
    if experiment.judging.rubric and "rubric" not in experiment.prompts.get("judge", "rubric"):
        raise DebateError("judging.rubric is set, so prompts.judge must include {{ rubric }}.")


def _pin_text(db: sqlite3.Connection, name: str, text: str) -> str:
    return Pins(db, "prompts").first_use(name, lambda: text)


def _pin_motions(pins: Pins, source: MotionSource, seed: int) -> tuple[list[Motion], str | None]:
    key = digest(source.model_dump(exclude={"count"}), seed)
    pinned: dict[str, Any] = pins.get(key) or {"drawn": [], "revision": None, "all": False}
    drawn = [Motion(*motion) for motion in pinned["drawn"]]
    enough = pinned["all"] or (source.count is not None and source.count <= len(drawn))
    # A file is the user's to edit, so it is read again while it is there.
    edited = is_file_source(source) and Path(source.source).exists()
    if edited or not enough:
        found = load_motions(
            source.model_copy(update={"revision": pinned["revision"] or source.revision})
        )
        if found.repeats or found.junk:
            logger.info("Motions: dropped %d repeats and %d junk rows.", found.repeats, found.junk)
        present = set(found.motions)
        keep = [motion for motion in drawn if motion in present or not edited]
        count = source.count and min(max(source.count, len(keep)), len(present | set(keep)))
        drawn = draw_motions(found.motions, count, seed, keep)
        rows = [(motion.text, motion.info) for motion in drawn]
        pinned = {"drawn": rows, "revision": found.revision, "all": present <= set(drawn)}
        pins.set(key, pinned)
    if source.count is not None and source.count > len(drawn):
        logger.warning("motions.count is %d, but the source has only %d.", source.count, len(drawn))
    return drawn[: source.count], pinned["revision"]
