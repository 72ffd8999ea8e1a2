"""Turning config entries into contestants and judges, each under one exact set of settings."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass

from pydantic import JsonValue

from debate.config import Experiment
from debate.serving.identity import Identified
from debate.serving.judging import LoggedJudge
from debate.store.manifest import Entrant
from debate.store.schedule import Schedule
from debate.text.digest import digest
from debate.tournament.pinning import pin_seat, pin_technique
from debate.tournament.speaker import Speaker
from judges.brief import DEFAULT_PROMPTS


@dataclass(frozen=True)
class Contestant:
    entrant: Entrant
    seat: str
    speaker: Speaker


@dataclass(frozen=True)
class Panelist:
    entrant: Entrant
    seat: str
    judge: LoggedJudge


def enter_contestant(
    db: sqlite3.Connection, model: Identified, experiment: Experiment, names: Collection[str]
) -> Contestant:
    own = model.entry.sampling.model_dump(exclude_unset=True) if model.entry.sampling else {}
    sampling = experiment.sampling.model_copy(update=own)
    speaker = Speaker(model, experiment, sampling, pin_technique(db, model.entry.technique))
    speaker.check_prompts()
    seat = pin_seat(db, "contestant", model, names)
    settings: dict[str, JsonValue] = {
        "sampling": sampling.model_dump(),
        "technique": speaker.technique or None,
        "thinking": model.thinking,
    }
    shared = experiment.model_dump(include={"seed", "format", "language"})
    prompts = [experiment.prompts["speech"], experiment.prompts["continue"]]
    key = digest("contestant", seat, model.fingerprint, settings, shared, prompts)
    return Contestant(_entrant(db, key, model, settings), seat, speaker)


def enter_judge(
    db: sqlite3.Connection,
    model: Identified,
    experiment: Experiment,
    names: Collection[str],
    normaliser: Identified | None,
) -> Panelist:
    given = {str(name): text for name, text in experiment.prompts.items()}
    prompts = {name: given.get(name, default) for name, default in DEFAULT_PROMPTS.items()}
    judge = LoggedJudge(model, experiment.judging, prompts, experiment.seed, normaliser)
    judge.check_prompts()
    seat = pin_seat(db, "judge", model, names)
    settings: dict[str, JsonValue] = {"reasons": judge.brief.reasons, "thinking": model.thinking}
    return Panelist(_entrant(db, digest("judge", seat, judge.key), model, settings), seat, judge)


def _entrant(
    db: sqlite3.Connection, key: str, model: Identified, settings: dict[str, JsonValue]
) -> Entrant:
    entry = model.entry
    in_force = {**model.portable_settings(), **settings}
    return Entrant(
        id=Schedule(db).entrant_id(key),
        name=entry.name,
        model=entry.label,
        origin=model.origin,
        revision=model.revision,
        fingerprint=model.fingerprint,
        family=entry.family,
        settings={name: value for name, value in in_force.items() if value is not None},
    )
