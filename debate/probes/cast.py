"""Finding, on this machine, the models that a run's manifest lists."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from debate.analysis.compass_findings import Helper
from debate.config import Config, Model
from debate.errors import DebateError
from debate.probes.asking import host_of
from debate.probes.shelf import Shelf
from debate.serving.identity import Identified
from debate.serving.session import Session
from debate.store.manifest import Entrant, Manifest


@dataclass(frozen=True)
class Assistant:
    """A labeller or an auditor."""

    name: str
    key: object
    """Changes with anything that could change its labels."""
    model: Callable[[], Identified | None]
    entrant: int | None

    def credit(self, db: sqlite3.Connection, kind: type[Helper]) -> Shelf[Helper]:
        shelf = Shelf(db, kind, self.key)
        shelf.found = {(self.entrant, None, None): kind(model=None if self.entrant else self.name)}
        return shelf


class Cast:
    def __init__(
        self, session: Session, manifest: Manifest, config: Config, added_judges: Sequence[Model]
    ) -> None:
        self._session = session
        self._manifest = manifest
        self._entries: dict[int, Model | None] = {}
        for entrants, entries in (
            (manifest.judges, [*added_judges, *config.judges]),
            (manifest.contestants, config.contestants),
        ):
            named = {entry.name: entry for entry in entries}
            self._entries |= {entrant.id: named.get(entrant.name) for entrant in entrants}
        self._models: dict[int, Identified | None] = {}
        self.problems: list[str] = []

    @property
    def entrants(self) -> tuple[Entrant, ...]:
        return self._manifest.judges + self._manifest.contestants

    def model(self, entrant: Entrant) -> Identified | None:
        """None, with the cause in `problems`, unless it is still the model that took part."""
        if entrant.id not in self._models:
            try:
                self._models[entrant.id] = self._identify(entrant)
            except DebateError as error:
                self._models[entrant.id] = None
                self.problems.append(str(error))
        return self._models[entrant.id]

    def assistant(self, entry: Model | None) -> Assistant:
        """By default the first judge. A bare name may be that of a judge or contestant."""
        entrant: Entrant | None = self._manifest.judges[0]
        if entry is not None:
            bare = not entry.model_dump(exclude={"name", "model"}, exclude_defaults=True)
            entrant = next((e for e in self.entrants if bare and e.name == entry.model), None)
        if entrant is not None:
            listed = entrant
            return Assistant(listed.name, listed.id, lambda: self.model(listed), listed.id)
        assert entry is not None
        (model,) = self._session.identify([entry])
        return Assistant(entry.name, (model.fingerprint, host_of(model)), lambda: model, None)

    def _identify(self, entrant: Entrant) -> Identified:
        entry = self._entries[entrant.id]
        model = self._session.identify([entry])[0] if entry else None
        if model is None or model.fingerprint != entrant.fingerprint:
            raise DebateError(
                f"{entrant.name} was not asked, since it is no longer the model that took part in "
                "this run. Restore it, or run the tournament again."
            )
        return model
