"""Times the ratings against arena-rank, and `debate standings` on 100,000 debates.

arena-rank pins its own numpy and JAX, so it runs in an environment of its own:

    python -m venv /tmp/peer && /tmp/peer/bin/pip install arena-rank
    python scripts/benchmark-ratings.py --peer /tmp/peer/bin/python
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1]))

from debate.ratings.ranking import rank
from tests.synthetic import build_run

MODELS, RESULTS, VOTERS, ROUNDS = 100, 1_000_000, 50_000, 3
TERMS = ["length", "lists"]

# Both sides are timed from a table of names in memory to ratings with intervals, imports aside.
# Each takes its best of three rounds, so JAX's start-up does not count against the peer.
PEER = """
import json, sys, time
import pandas as pd
from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
from arena_rank.utils.data_utils import ContextualPairDataset

votes = pd.read_parquet(sys.argv[1])
rounds = []
for _ in range(3):
    started = time.perf_counter()
    data = ContextualPairDataset.from_pandas(votes, ["length", "lists"], reweighted=False)
    model = ContextualBradleyTerry(data.n_competitors, 2, reg=float(sys.argv[2]))
    found = model.compute_ratings_and_cis(data)
    ratings, high = found["ratings"].tolist(), found["rating_upper"].tolist()
    rounds.append(time.perf_counter() - started)
print(json.dumps({"seconds": min(rounds), "ratings": dict(zip(found["competitors"], ratings))}))
"""


def votes() -> pl.DataFrame:
    rng = np.random.default_rng(0)
    a = rng.integers(MODELS, size=RESULTS)
    b = (a + rng.integers(1, MODELS, size=RESULTS)) % MODELS
    strengths, terms = rng.normal(0, 0.6, MODELS), rng.normal(size=(2, RESULTS))
    margin = strengths[a] - strengths[b] + [0.3, -0.1] @ terms + rng.logistic(size=RESULTS)
    outcome = np.digitize(margin, [-0.3, 0.3])
    names = pl.Series([f"model-{index}" for index in range(MODELS)])
    return pl.DataFrame(
        {
            "model_a": names.gather(a),
            "model_b": names.gather(b),
            "winner": pl.Series(["model_b", "tie", "model_a"]).gather(outcome),
            "voter": rng.integers(VOTERS, size=RESULTS),
            **dict(zip(TERMS, terms, strict=True)),
        }
    )


def ours(table: pl.DataFrame, *, clustered: bool = False) -> pl.DataFrame:
    score = pl.col("winner").cast(pl.Enum(["model_b", "tie", "model_a"])).to_physical() / 2
    cluster = {"cluster": "voter"} if clustered else {}
    comparisons = table.select(*TERMS, a="model_a", b="model_b", score=score, **cluster)
    return rank(comparisons, TERMS).standings


def best_of(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(ROUNDS))


def output(*command: object) -> bytes:
    return subprocess.run(
        [str(part) for part in command], check=True, stdout=subprocess.PIPE
    ).stdout


def main(peer: str | None, scratch: Path) -> None:
    table, file = votes(), scratch / "votes.parquet"
    table.write_parquet(file)
    seconds = best_of(lambda: ours(table))
    print(f"{MODELS} models, {RESULTS:,} results, two terms, intervals")
    print(f"  ours: {seconds:.2f} s")
    print(f"  ours, clustered by voter: {best_of(lambda: ours(table, clustered=True)):.2f} s")
    for label, penalty in (("default penalty", 1), ("no penalty", 0)) if peer else ():
        found = json.loads(output(peer, "-c", PEER, file, penalty))
        ratings = ours(table).select("model", "rating").iter_rows()
        gap = max(abs(found["ratings"][model] - rating) for model, rating in ratings)
        print(
            f"  arena-rank, {label}: {found['seconds']:.2f} s, {found['seconds'] / seconds:.1f}x "
            f"ours; ratings differ by at most {gap:.2f}"
        )

    debate = Path(sys.executable).with_name("debate")
    run = build_run(scratch / "run", models=50, motions=1000, judges=2, text=True)
    print("Whole commands, imports included")
    print(f"  rate, {RESULTS:,} results: {best_of(lambda: output(debate, 'rate', file)):.2f} s")
    seconds = best_of(lambda: output(debate, "standings", run))
    print(f"  standings, 100,000 debates and two judges: {seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", metavar="PYTHON", help="a Python that has arena-rank")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args().peer, Path(folder))
