import json

import pytest

from debate.config import MotionSource
from debate.errors import DebateError
from debate.inputs import motion_rows
from debate.inputs.motions import Motion, load_motions
from tests.hub_server import hub  # noqa: F401

pytestmark = pytest.mark.usefixtures("hub")

FILES = {
    "train.csv": b"id,motion,slide\n1,THW ban kites,Kites fly.\n2,R3,\n3,THW ban kites.,\n4,,\n",
    "test.csv": b"id,motion,slide\n5,THS moats,Moats are wet.\n",
}
KITES = Motion("This House would ban kites", "Kites fly.")


@pytest.fixture
def repo(request):
    return request.getfixturevalue("hub").add("club/motions", FILES)


def load(source="club/motions", **settings):
    return load_motions(MotionSource(source=source, **settings))


def test_a_dataset_is_read_at_one_commit(repo):
    first = load()
    assert (first.motions, first.repeats, first.junk, first.revision) == ((KITES,), 1, 2, repo.head)
    repo.commit({"train.csv": b"motion\nTHO owls\n"})
    assert load().motions == (Motion("This House opposes owls"),)
    assert load(revision=first.revision) == first


def test_the_command_takes_a_split_and_a_column(repo, cli):
    ran = cli("motions", "club/motions", "--split", "test", "--column", "slide", "--json")
    assert json.loads(ran.out) == [{"motion": "Moats are wet.", "info": ""}]
    assert repo.head in ran.err


def test_a_dataset_folder(tmp_path):
    (folder := tmp_path / "motions").mkdir()
    with pytest.raises(DebateError, match="Cannot load the dataset"):
        load(str(folder))
    (folder / "train.csv").write_bytes(FILES["train.csv"])
    found = load(str(folder))
    assert (found.motions, found.revision) == ((KITES,), None)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"source": "club/other"}, "no file, folder or Hub dataset called club/other"),
        ({"revision": "v9"}, "no such revision"),
        ({"split": "dev"}, "Unknown split.*train"),
        ({"column": "idea"}, "no column called 'idea'. It has: 'id', 'motion', 'slide'"),
        ({"column": "id"}, "is not text"),
    ],
)
def test_mistakes_are_named(repo, settings, cause):
    with pytest.raises(DebateError, match=cause):
        load(**settings)


def test_gated_oversized_and_unreachable_datasets(repo, request, monkeypatch):
    repo.gated = True
    with pytest.raises(DebateError, match=r"gated.*ask for access"):
        load()
    monkeypatch.setattr(motion_rows, "MAX_BYTES", 10)
    with pytest.raises(DebateError, match="the limit"):
        load()
    request.getfixturevalue("hub").faults["/api"] = "drop"
    with pytest.raises(DebateError, match="Cannot reach the Hub"):
        load()
