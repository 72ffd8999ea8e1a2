from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from debate.cli.app import main
from tests.league import League
from tests.standin import StandIn

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside data in ../shared/data is absent")
    return folder


@pytest.fixture
def server():
    with StandIn() as standin:
        yield standin


@pytest.fixture
def league(tmp_path, monkeypatch):
    """Plays a config into one run folder, without the report that `debate.run` would draw."""
    monkeypatch.setattr("debate.serving.service.FIRST_WAIT_SECONDS", 0.001)
    return League(tmp_path / "run")
