"""Debate League's own run, with a record of what it sent."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

# Like the peer's, our imports are done before the clock starts.
import debate.serving.chat_model  # noqa: F401
import judges.judge  # noqa: F401
from debate.api.standings import standings
from debate.config import Config
from debate.errors import DebateError
from debate.serving.http import HttpEngine
from debate.serving.progress import silent
from debate.store.results import open_results
from debate.tournament.runs import run_tournament
from scripts.peer_benchmark.bare import Call
from scripts.peer_benchmark.measure import Done, Stopwatch


async def run_ours(config: Config, scratch: Path, record: list[Call]) -> Done:
    """From an empty folder to standings."""
    post, sent, spoken = HttpEngine._post, [], 0.0

    async def recording(engine, body, *rest):
        nonlocal spoken
        started = time.perf_counter()
        reply = await post(engine, body, *rest)
        call = Call(engine._url, body, reply.usage.completion_tokens)
        sent.append((started, call))
        spoken = time.perf_counter() if call.is_speech else spoken
        return reply

    with TemporaryDirectory(dir=scratch) as name, patch.object(HttpEngine, "_post", recording):
        watch = Stopwatch()
        played = await run_tournament(config, Path(name), silent, smoke=False)
        debates = standings(name).contests
        seconds, cpu = watch.read()
        with open_results(Path(name)) as results:
            speeches = results.speeches().height
    if played.problems:
        raise DebateError("\n".join(played.problems))
    record[:] = [call for _, call in sorted(sent, key=lambda pair: pair[0])]
    return Done(debates, len(sent), seconds, cpu, speeches, spoken - watch.started)
