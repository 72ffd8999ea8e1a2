"""A real model on a real two-node Ray cluster, on loopback."""

import pytest
from huggingface_hub import constants

import debate

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

pytestmark = pytest.mark.model


@pytest.fixture
def cluster(tmp_path, monkeypatch, server):
    # Without this file in its home, Ray's head asks cloud metadata services where it is running.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_CACHE", constants.HF_HUB_CACHE)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # It reports once that reporting is off.
    monkeypatch.setenv("RAY_USAGE_STATS_REPORT_URL", server.url)
    # Despite its name, this is what keeps Ray on the loopback address.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        for _ in range(2):
            cluster.add_node(
                num_cpus=1, num_gpus=0, object_store_memory=10**8, include_dashboard=False
            )
        yield cluster
    finally:
        cluster.shutdown()


def test_a_tournament_finishes_on_two_nodes_and_another_after_one_is_killed(
    cluster, tmp_path, caplog
):
    config = {
        "cluster": cluster.address,
        "engine": "transformers",
        "motions": {"count": 2},
        "format": {"words": [10, 30]},
        "judging": {"reasons": "none"},
        "serving": {"concurrency": 1},
        "contestants": [{"name": name, "model": MODEL} for name in "ab"],
        "judges": [MODEL],
    }
    caplog.set_level("INFO", "debate")
    outcome = debate.run(config, tmp_path / "whole")
    assert (outcome.problems, outcome.standings.contests) == ([], 4)
    assert len({message for message in caplog.messages if message.startswith("Loading")}) == 2

    def kill_the_worker(_phase, done, *_):
        if done and cluster.worker_nodes:
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)

    outcome = debate.run(config, tmp_path / "wounded", progress=kill_the_worker)
    assert (outcome.problems, outcome.standings.contests) == ([], 4)
    assert "was lost" in caplog.text
