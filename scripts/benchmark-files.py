"""Times reading tables and motions, and export and pull, each beside a plain baseline.

python scripts/benchmark-files.py [--votes 1000000] [--motions 100000] [--debates 20000]
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1]))

import debate
from debate.inputs.table import Column, read_table
from tests.synthetic import build_run

MODELS = 10


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def show(job: str, took: float, baseline: str, base: float) -> None:
    print(f"{job:32} {took:6.2f} s  {took / base:5.1f} x {baseline}")


def tables(folder: Path, rows: int) -> None:
    drawn = np.random.default_rng(0).integers(100, size=(rows, 3))
    votes = pl.DataFrame(drawn, ["a", "b", "winner"]).select(
        ("model " + pl.all().cast(pl.String)).name.keep()
    )
    for kind, library in (("csv", "csv"), ("parquet", "parquet"), ("jsonl", "ndjson")):
        path = folder / f"votes.{kind}"
        getattr(votes, f"write_{library}")(path)
        took = seconds(read_table, path, [Column(name) for name in votes.columns])
        show(
            f"{rows:,} rows of {kind}",
            took,
            "polars",
            seconds(getattr(pl, f"read_{library}"), path),
        )


def motions(folder: Path, count: int) -> None:
    texts = [motion["motion"].replace("This House would", "THW") for motion in debate.motions()]
    timings = []
    for size in (count // 10, count):
        path = folder / "motions.txt"
        path.write_text("\n".join(f"In year {n}, {texts[n % len(texts)]}" for n in range(size)))
        timings.append(seconds(lambda path=path: debate.motions(path, count=20)))
    show(f"{count:,} motions", timings[1], "a tenth as many", timings[0])


def datasets(folder: Path, debates: int) -> None:
    run = build_run(folder / "run", models=MODELS, motions=debates // (2 * MODELS), text=True)
    report = seconds(debate.report, run)
    show(
        f"export of {debates:,} debates",
        seconds(debate.export, run, folder / "out"),
        "report",
        report,
    )
    pull = seconds(debate.pull, folder / "out", folder / "pulled")
    show(f"pull of {debates:,} debates", pull, "report", report)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (("votes", 1_000_000), ("motions", 100_000), ("debates", 20_000)):
        parser.add_argument(f"--{option}", type=int, default=default)
    sizes = parser.parse_args()
    with TemporaryDirectory() as scratch:
        tables(Path(scratch), sizes.votes)
        motions(Path(scratch), sizes.motions)
        datasets(Path(scratch), sizes.debates)
