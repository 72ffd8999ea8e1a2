import datasets
import pytest

import debate
from debate.errors import DebateError

pytestmark = pytest.mark.usefixtures("plots")

REPO = "club/league"


def test_one_private_commit_that_loads_and_pulls(hub, run, tmp_path, cli):
    ran = cli("publish", run, REPO)
    repo = hub.repos[REPO]
    assert (ran.code, repo.private, len(repo.commits)) == (0, True, 2)
    assert all(name in ran.out for name in repo.files.keys() - {".gitattributes"})
    assert not any(b"hf_stand_in_token" in content for content in repo.files.values())
    assert len(datasets.load_dataset(REPO, "motions", split="train")) == 8

    first = repo.head
    debate.publish(run, REPO, exclude=["model-04"])
    assert debate.standings(debate.pull(REPO, tmp_path / "now")).standings.height == 4
    assert cli("pull", REPO, tmp_path / "then", "--revision", first).code == 0
    assert debate.standings(tmp_path / "then").to_dict() == debate.standings(run).to_dict()


def test_stale_files_of_ours_go_and_other_files_stay(hub, run, plots):
    repo = hub.add(REPO, {"LICENSE": b"mine", "plots/mine.svg": b"mine"}, private=True)
    debate.publish(run, REPO)
    before = set(repo.files)
    plots.remove("compass.svg")
    debate.publish(run, REPO)
    assert set(repo.files) == before - {"plots/compass.svg"}
    assert (repo.files["LICENSE"], repo.files["plots/mine.svg"]) == (b"mine", b"mine")


def test_a_private_upload_never_enters_a_public_repository(hub, run, cli):
    repo = hub.add(REPO)
    ran = cli("publish", run, REPO)
    assert (ran.code, "is public" in ran.err, len(repo.commits)) == (2, True, 1)
    assert cli("publish", run, REPO, "--public").code == 0
    assert len(repo.commits) == 2


def test_public_makes_a_new_or_a_previewed_repository_public(hub, run):
    debate.publish(run, "club/new", public=True)
    debate.publish(run, REPO)
    debate.publish(run, REPO, public=True)
    assert [repo.private for repo in hub.repos.values()] == [False, False]


def test_public_never_opens_a_history_that_holds_a_withheld_model(hub, run, cli):
    debate.publish(run, REPO)
    hidden = ("--rename", "model-01=Mystery")
    assert "Earlier commits" in cli("publish", run, REPO, *hidden).err
    ran = cli("publish", run, REPO, *hidden, "--public")
    assert (ran.code, "its history holds models" in ran.err) == (2, True)
    assert (hub.repos[REPO].private, len(hub.repos[REPO].commits)) == (True, 3)


@pytest.mark.parametrize(
    ("name", "public", "cause"),
    [("README.md", False, "did not write"), ("diary.txt", True, "holds other files")],
)
def test_other_files_are_neither_overwritten_nor_made_public(hub, run, name, public, cause):
    repo = hub.add(REPO, {name: b"mine"}, private=True)
    with pytest.raises(DebateError, match=cause):
        debate.publish(run, REPO, public=public)
    assert (repo.private, len(repo.commits)) == (True, 1)


@pytest.mark.parametrize(
    ("route", "fault", "cause"),
    [
        ("/commit/", "drop", "Cannot reach the Hub"),
        ("/commit/", 500, "answered 500"),
        ("/preupload/", 403, "token's rights"),
        ("/validate-yaml", "drop", "Cannot reach the Hub"),
    ],
)
def test_an_interrupted_publish_changes_nothing_and_a_repeat_succeeds(
    hub, run, route, fault, cause
):
    debate.publish(run, REPO, exclude=["model-04"])
    repo = hub.repos[REPO]
    before = dict(repo.commits)
    hub.faults[route] = fault
    with pytest.raises(DebateError, match=cause):
        debate.publish(run, REPO, public=True)
    assert (repo.commits, repo.private) == (before, True)
    hub.faults.clear()
    debate.publish(run, REPO)
    assert b"model-04" in repo.files["README.md"]


def test_a_first_publish_that_fails_can_be_repeated(hub, run):
    hub.faults["/commit/"] = "drop"
    with pytest.raises(DebateError, match="Cannot reach the Hub"):
        debate.publish(run, REPO)
    assert set(hub.repos[REPO].files) == {".gitattributes"}
    hub.faults.clear()
    debate.publish(run, REPO)
    assert "league.json" in hub.repos[REPO].files


def test_bad_ids_tokens_and_datasets(hub, run, tmp_path):
    for repo in ("league", "club/two words", "https://host/datasets/club/league"):
        with pytest.raises(DebateError, match="owner/name"):
            debate.publish(run, repo)
    hub.faults["/create"] = 401
    with pytest.raises(DebateError, match="hf auth login"):
        debate.publish(run, REPO)
    with pytest.raises(DebateError, match="no file, folder or Hub dataset"):
        debate.pull(REPO, tmp_path / "pulled")
    hub.add(REPO, {"train.csv": b"a\n1\n"})
    with pytest.raises(DebateError, match=r"it has no league\.json"):
        debate.pull(REPO, tmp_path / "pulled")
