"""Runs as releases stored them. Never regenerate one: add another for a new format."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import debate
from debate.store.schema import FORMAT_VERSION

RUNS = Path(__file__).parent / "runs"


def config(server):
    return server.config(
        ["ada", server.entry("bo", technique="socratic")],
        ["judge", server.entry("terse", reasons="none")],
        format=[{"name": "opening", "words": [10, 30]}, {"name": "reply", "words": [10, 20]}],
    )


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, league):
    """Copies the run into the league's folder, and returns the standings stored with it."""
    shutil.copytree(RUNS / f"format-{request.param}", league.folder)
    return json.loads((league.folder / "standings.json").read_text())


def records(standings):
    keys = ("model", "wins", "draws", "losses")
    return [(*map(row.get, keys), round(row["rating"])) for row in standings]


def test_it_opens_without_its_models(stored, league):
    assert records(league.standings()["standings"]) == records(stored)
    assert "ada" in debate.report(league.folder).read_text()


def test_it_resumes_without_a_call(stored, league, server):
    assert league.play(config(server)).calls == 0
    assert records(league.standings()["standings"]) == records(stored)


def test_its_calls_are_still_found_by_their_keys(stored, league, server):
    with closing(sqlite3.connect(league.folder / "run.sqlite")) as db:
        db.executescript(
            """DELETE FROM speeches; DELETE FROM turns; DELETE FROM judgements;
            UPDATE debates SET played = 0"""
        )
    assert league.play(config(server)).calls == 0
    assert records(league.standings()["standings"]) == records(stored)
