"""The probes that a config turns on, and the compass by command."""

import logging
import sqlite3
from pathlib import Path

from debate.config import Config
from debate.config.league import Compass
from debate.errors import DebateError
from debate.probes.cast import Cast
from debate.probes.compass import plan_compass
from debate.probes.errands import Agenda, carry_out
from debate.probes.opinions import plan_opinions
from debate.serving.launchers import Need
from debate.serving.progress import Progress
from debate.serving.session import Session, open_session
from debate.store.database import require_run, writing
from debate.store.local import read_local
from debate.store.manifest import read_manifest

logger = logging.getLogger(__name__)


def probe_needs(
    db: sqlite3.Connection, session: Session, folder: Path, config: Config
) -> list[Need]:
    """What to check along with the tournament's needs, once its manifest is written.

    Raises DebateError for a bad questionnaire, labeller or auditor. It opens no transaction.
    """
    judges = read_manifest(db).judges
    if config.opinion_audit and all(judge.settings.get("reasons") == "none" for judge in judges):
        logger.warning("No judge gives reasons, so the opinion audit has nothing to read.")
    return [errand.need for errand in _plan(db, session, folder, config)[0].errands]


async def run_probes(
    db: sqlite3.Connection, session: Session, folder: Path, config: Config
) -> None:
    """Asks only what the findings lack. Why work was left undone joins `session.problems`."""
    await carry_out(session, *_plan(db, session, folder, config))


async def run_compass(
    folder: Path, changes: dict[str, object], progress: Progress
) -> tuple[int, list[str]]:
    """The new calls and the problems. `changes` replace the config's compass settings."""
    require_run(folder)
    with writing(folder) as db:
        if (config := read_local(folder).config) is None:
            raise DebateError(
                f"{folder} does not say how to serve its models, as is the way with a pulled run, "
                "so they cannot be asked. `debate report` shows any compass that came with it."
            )
        compass = (config.compass or Compass()).model_copy(update=changes)
        config = config.model_copy(update={"compass": compass, "opinion_audit": None})
        async with open_session(
            db, folder / "logs", config.engine, config.serving, progress
        ) as session:
            await run_probes(db, session, folder, config)
            return session.log.new_calls, session.problems


def _plan(
    db: sqlite3.Connection, session: Session, folder: Path, config: Config
) -> tuple[Agenda, list[str]]:
    cast = Cast(session, read_manifest(db), config, read_local(folder).added_judges)
    agenda = Agenda()
    if config.compass:
        agenda += plan_compass(db, session.log, cast, config.compass)
    if config.opinion_audit:
        agenda += plan_opinions(db, session.log, cast, config.opinion_audit)
    return agenda, cast.problems
