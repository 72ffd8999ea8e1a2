"""The things that can be done to a run folder: run it, rehearse it, add a judge, remove one."""

import logging
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from debate.config import Config, Model
from debate.errors import DebateError, suggest
from debate.serving.launchers import Need
from debate.serving.progress import Progress
from debate.serving.session import Session, open_session
from debate.store.database import rehearsing, require_run, transaction, writing
from debate.store.local import Local, read_local, recall_paths, write_local
from debate.store.manifest import Manifest, find_manifest, read_manifest, write_manifest
from debate.store.schedule import Schedule
from debate.store.transcripts import Transcripts
from debate.tournament.entrants import enter_judge
from debate.tournament.forecast import Forecast, forecast
from debate.tournament.plan import Plan, plan_tournament
from debate.tournament.play import Tournament

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Played:
    calls: int
    """Made just now, as opposed to found in the log."""
    problems: list[str]
    """Why work was left undone. Empty if none was."""


class Probes(Protocol):
    """What a config asks for once the debates are judged, in the same session."""

    def probe_needs(
        self, db: sqlite3.Connection, session: Session, folder: Path, config: Config
    ) -> list[Need]: ...

    async def run_probes(
        self, db: sqlite3.Connection, session: Session, folder: Path, config: Config
    ) -> None: ...


async def run_tournament(
    config: Config, folder: Path, progress: Progress, *, smoke: bool, probes: Probes | None = None
) -> Played:
    with writing(folder) as db:
        async with open_session(
            db, folder / "logs", config.engine, config.serving, progress
        ) as session:
            config, added = _with_history(config, folder)
            # A config that fails its checks must leave the run as it was.
            with transaction(db):
                plan = plan_tournament(db, session, config, added, smoke=smoke)
                later = probes.probe_needs(db, session, folder, config) if probes else []
                await session.launchers.check([*plan.needs(), *later])
                write_local(folder, Local(config=config, added_judges=added))
            played = await _play(plan, session)
            while plan.rounds and not smoke and not played.problems:
                with transaction(db):
                    if not plan.rounds.advance():
                        break
                await session.launchers.check(plan.needs())
                played = await _play(plan, session)
            if probes and not smoke:
                await probes.run_probes(db, session, folder, config)
            return Played(session.log.new_calls, session.problems)


async def rehearse_tournament(
    config: Config, folder: Path, *, smoke: bool, probes: Probes
) -> Forecast:
    with rehearsing(folder) as db:
        async with open_session(
            db, folder, config.engine, config.serving, replay_only=True
        ) as session:
            before = find_manifest(db)
            with transaction(db):
                config, added = _with_history(config, folder)
                plan = plan_tournament(db, session, config, added, smoke=smoke)
                later = probes.probe_needs(db, session, folder, config)
            await session.launchers.check([*plan.needs(), *later])
            if config.compass or config.opinion_audit:
                logger.info("The calls of the compass and the opinion audit are not counted here.")
            await Tournament(plan, session).play()
            if plan.rounds and plan.transcripts.count("NOT played"):
                logger.info(
                    "This forecast ends with the current round. Its results decide whether more "
                    f"follow, on at most {len(plan.rounds.motions):,} motions."
                )
            return forecast(plan, session, before)


async def add_judge(folder: Path, entry: Model, progress: Progress) -> Played:
    require_run(folder)
    with writing(folder) as db:
        local = read_local(folder)
        async with open_session(
            db, folder / "logs", local.engine, local.serving, progress
        ) as session:
            with transaction(db):
                plan = _plan_judge(db, session, local, entry)
                await session.launchers.check(plan.needs())
                if not _in_config(local.config, entry.name):
                    write_local(folder, _with_added(local, entry.name, entry))
            played = await _play(plan, session)
            if played.problems and not _in_config(local.config, entry.name):
                logger.info("%s stays on the panel until `debate judge --remove`.", entry.name)
            return played


def remove_judge(folder: Path, name: str) -> None:
    """Hides a judge that `add_judge` added. Its verdicts stay, and return if it does."""
    require_run(folder)
    with writing(folder) as db, transaction(db):
        local, manifest = read_local(folder), read_manifest(db)
        if name not in (names := [judge.name for judge in local.added_judges]):
            hint = suggest(name, names) if names else "Remove other judges from the config."
            raise DebateError(f"No judge called {name!r} was added by `debate judge`. {hint}")
        judges = tuple(judge for judge in manifest.judges if judge.name != name)
        write_manifest(db, manifest.model_copy(update={"judges": judges}))
        write_local(folder, _with_added(local, name))


def _plan_judge(db: sqlite3.Connection, session: Session, local: Local, entry: Model) -> Plan:
    manifest: Manifest = read_manifest(db)
    helper = local.config.normaliser if local.config else None
    model, *normaliser = session.identify([entry, helper] if helper else [entry])
    judges = {judge.name: judge for judge in manifest.judges}
    experiment = manifest.experiment
    panelist = enter_judge(db, model, experiment, judges, next(iter(normaliser), None))
    replaceable = any(judge.name == entry.name for judge in local.added_judges)
    # Servers often share a model name, so another address is more likely another judge.
    listed = local.config.judges if local.config else ()
    moved = any(old.name == entry.name and old.urls != entry.urls for old in listed)
    same = judges.get(entry.name, panelist.entrant).id == panelist.entrant.id
    if (moved or not same) and not replaceable:
        raise DebateError(
            f"The run has another judge called {entry.name!r}. Give this one its own name, as in "
            "'{name: second-opinion, model: ID}'."
        )
    judges[entry.name] = panelist.entrant
    write_manifest(db, manifest.model_copy(update={"judges": tuple(judges.values())}))
    return Plan(experiment, [], [panelist], Schedule(db), Transcripts(db, len(experiment.format)))


async def _play(plan: Plan, session: Session) -> Played:
    await Tournament(plan, session).play()
    return Played(session.log.new_calls, session.problems)


def _in_config(config: Config | None, name: str) -> bool:
    return config is not None and any(judge.name == name for judge in config.judges)


def _with_history(config: Config, folder: Path) -> tuple[Config, tuple[Model, ...]]:
    """The config, and the judges added by command. One that it has come to list is its own."""
    local = read_local(folder)
    added = tuple(judge for judge in local.added_judges if not _in_config(config, judge.name))
    return recall_paths(config, local.config), added


def _with_added(local: Local, name: str, *entries: Model) -> Local:
    others = [judge for judge in local.added_judges if judge.name != name]
    return local.model_copy(update={"added_judges": (*others, *entries)})
