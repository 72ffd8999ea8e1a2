"""Leaving a model out of an export, or sending it under another name."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import polars as pl
from pydantic import TypeAdapter, ValidationError

from debate.analysis.families import family
from debate.config.fields import Name
from debate.errors import DebateError, suggest
from debate.hub.tables import Snapshot
from debate.store.manifest import Entrant
from debate.text.digest import digest

_NAME_COLUMNS = ("model", "judge", "pro", "con")
_NAMES = pl.col(f"^({'|'.join(_NAME_COLUMNS)})$")
# The rest, such as a chat template, would tell which model it is.
_NEUTRAL_SETTINGS = ("sampling", "technique", "thinking", "reasons", "dtype")


def withhold(run: Snapshot, exclude: Collection[str], rename: Mapping[str, str]) -> Snapshot:
    """A name that both a contestant and a judge have means both."""
    names = [entrant.name for entrant in run.entrants]
    for name in (*exclude, *rename):
        if name not in names:
            raise DebateError(f"This run has no model called {name!r}. {suggest(name, names)}")
        if name in exclude and name in rename:
            raise DebateError(f"{name!r} cannot be both excluded and renamed.")
    run = _without(run, list(exclude)) if exclude else run
    run = _renamed(run, rename) if rename else run
    return _retitled(run, [*exclude, *rename])


def _retitled(run: Snapshot, names: list[str]) -> Snapshot:
    """A run is often called after the model that it tests."""
    experiment = run.manifest.experiment
    words = (rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])" for name in names)
    if not any(re.search(word, experiment.name, re.IGNORECASE) for word in words):
        return run
    untitled = experiment.model_copy(update={"name": "league"})
    return Snapshot(run.manifest.model_copy(update={"experiment": untitled}), run.tables)


def _without(run: Snapshot, names: list[str]) -> Snapshot:
    contestants = tuple(e for e in run.manifest.contestants if e.name not in names)
    judges = tuple(e for e in run.manifest.judges if e.name not in names)
    if len(contestants) < 2 or not judges:
        raise DebateError("An export needs two contestants and a judge. Exclude fewer, or rename.")

    named = pl.any_horizontal(_NAMES.is_in(names))
    tables = {
        name: table.remove(named) if set(table.columns) & set(_NAME_COLUMNS) else table
        for name, table in run.tables.items()
    }
    if tables["debates"].is_empty():
        raise DebateError("No debate is left without the excluded models.")
    for name, column, source in (
        ("motions", "motion", "debates"),
        ("turns", "debate", "debates"),
        ("speeches", "speech", "turns"),
        ("judgements", "debate", "debates"),
        ("findings", "debate", "debates"),
        ("findings", "motion", "debates"),
    ):
        orphan = ~pl.col(column).is_in(tables[source][column].implode())
        tables[name] = tables[name].remove(orphan)

    experiment = run.manifest.experiment
    focus = tuple(name for name in experiment.focus if name not in names)
    anchor = None if experiment.anchor in names else experiment.anchor
    experiment = experiment.model_copy(
        update={"anchor": anchor, "focus": focus if len(focus) > 1 else ()}
    )
    changes = {"experiment": experiment, "contestants": contestants, "judges": judges}
    return Snapshot(run.manifest.model_copy(update=changes), tables)


def _renamed(run: Snapshot, given: Mapping[str, str]) -> Snapshot:
    rename = {old: _valid_name(new) for old, new in given.items()}
    # Renamed twins and relatives stay so to each other, for the measure of self-preference.
    hidden = [entrant for entrant in run.entrants if entrant.name in rename]
    disguises = {entrant.fingerprint: digest(rename[entrant.name]) for entrant in hidden}
    families = list(dict.fromkeys(map(family, hidden)))

    def disguised(entrant: Entrant) -> Entrant:
        if entrant.name not in rename:
            return entrant
        return Entrant(
            id=entrant.id,
            name=rename[entrant.name],
            model=rename[entrant.name],
            origin=entrant.origin,
            fingerprint=disguises[entrant.fingerprint],
            family=f"withheld-{families.index(family(entrant)) + 1}",
            settings={k: v for k, v in entrant.settings.items() if k in _NEUTRAL_SETTINGS},
        )

    changes: dict[str, object] = {}
    for role in ("contestants", "judges"):
        changes[role] = entrants = tuple(map(disguised, getattr(run.manifest, role)))
        for name, count in Counter(entrant.name for entrant in entrants).items():
            if count > 1:
                raise DebateError(f"After renaming, {count} {role} would be called {name!r}.")
    experiment = run.manifest.experiment
    anchor = experiment.anchor and rename.get(experiment.anchor, experiment.anchor)
    focus = tuple(rename.get(name, name) for name in experiment.focus)
    changes["experiment"] = experiment.model_copy(update={"anchor": anchor, "focus": focus})
    names = _NAMES.replace(rename)
    tables = {name: table.with_columns(names) for name, table in run.tables.items()}
    return Snapshot(run.manifest.model_copy(update=changes), tables)


def _valid_name(name: str) -> str:
    try:
        return TypeAdapter(Name).validate_python(name)
    except ValidationError:
        raise DebateError(f"{name!r} is no name: give 1 to 200 printable characters.") from None
