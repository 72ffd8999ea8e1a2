"""Which contestants, judges and settings are current. Nothing in it is particular to a machine."""

import sqlite3
from typing import Literal

from pydantic import BaseModel, JsonValue

from debate.config.experiment import Experiment
from debate.config.fields import Name
from debate.errors import DebateError
from debate.store.pins import Pins


class Entrant(BaseModel, frozen=True):
    id: int
    """Changes with anything that could change the entrant's results."""
    name: Name
    model: str
    """A Hub id, a folder's own name, or the name that a server knows the model by."""
    origin: Literal["hub", "folder", "url"]
    revision: str | None = None
    """The Hub commit, a digest of the folder, or the label given to a served model."""
    fingerprint: str
    family: str | None = None
    settings: dict[str, JsonValue] = {}
    """Config-entry keys in force, such as sampling, technique, thinking, reasons and dtype."""


class Manifest(BaseModel, frozen=True):
    kind: Literal["debates"] = "debates"
    experiment: Experiment
    """With the rubric, every prompt's text and the motions' revision filled in."""
    contestants: tuple[Entrant, ...]
    judges: tuple[Entrant, ...]
    version: str
    """The Debate League release that planned the run."""


def find_manifest(db: sqlite3.Connection) -> Manifest | None:
    stored = Pins(db, "run").get("manifest")
    return None if stored is None else Manifest.model_validate(stored)


def read_manifest(db: sqlite3.Connection) -> Manifest:
    if (manifest := find_manifest(db)) is None:
        raise DebateError("This run has no plan yet. Start it with `debate run CONFIG`.")
    return manifest


def write_manifest(db: sqlite3.Connection, manifest: Manifest) -> None:
    Pins(db, "run").set("manifest", manifest.model_dump(mode="json"))
