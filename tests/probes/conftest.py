import asyncio

import pytest

from debate.config import load_config
from debate.probes.after_run import probe_needs, run_probes
from debate.serving.session import open_session
from debate.store.database import transaction, writing


@pytest.fixture
def probe(league):
    """Does a config's probes on the league's folder, and gives their needs and problems."""

    async def work(config):
        with writing(league.folder) as db:
            async with open_session(db, league.folder, config.engine, config.serving) as session:
                with transaction(db):
                    needs = probe_needs(db, session, league.folder, config)
                    await session.launchers.check(needs)
                await run_probes(db, session, league.folder, config)
                return needs, session.problems

    return lambda config: asyncio.run(work(load_config(config)))
