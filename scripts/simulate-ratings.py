"""Reproduces the simulation figures in docs/statistics.md.

python scripts/simulate-ratings.py [coverage] [separation] [biases] [--runs N]
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1]))

from debate.cli.output import print_table
from tests import simulations
from tests.synthetic import Judge

MOTIONS = (5, 10, 30, 100)
LEAGUES = {
    "5 models": {"models": 5},
    "12 models": {"models": 12},
    "2 models": {"models": 2, "opponents": 1},
    "6 models, all opponents, 2 judges": {"models": 6, "opponents": 5, "judges": 2},
    "6 models, no logprobs": {"models": 6, "judges": [Judge(logprobs=False)]},
    "6 models, a dull judge": {"models": 6, "judges": [Judge(sharpness=0.2, noise=0.15)]},
}
TOPICS = ("side", "position", "length", "self", "signal")
WORDY = [240, 220, 200, 180, 160, 140]


def coverage(runs: int) -> None:
    rows = []
    for name, league in LEAGUES.items():
        truth = simulations.true_ratings(**league)
        # A run of two models holds only one independent interval.
        repeats = runs * (3 if league["models"] == 2 else 1)
        shares = [simulations.coverage(repeats, count, truth=truth, **league) for count in MOTIONS]
        rows.append([name, *(f"{share:.1%}" for share in shares)])
    print_table(["Intervals that cover the truth", *(f"{n} motions" for n in MOTIONS)], rows)


def separation(runs: int) -> None:
    equal = [
        simulations.separation(4 * runs, models=12, motions=count, strengths=[0] * 12)
        for count in MOTIONS
    ]
    spread = [simulations.separation(runs, models=12, motions=count) for count in MOTIONS]
    rows = [
        ["Equal: runs that separate any pair", *(f"{some:.1%}" for some, _ in equal)],
        ["Spread: runs that separate any pair", *(f"{some:.1%}" for some, _ in spread)],
        ["Spread: pairs separated", *(f"{share:.1%}" for _, share in spread)],
    ]
    print_table(["12 models", *(f"{n} motions" for n in MOTIONS)], rows)


def biases(runs: int) -> None:
    def fair(**traits: float) -> Judge:
        return Judge(**{"position": 0, "own": 0} | traits)

    scale = simulations.points_per_log_odds(models=6)
    # name, the judge under audit, other settings, the measure, and its planted size
    cases = [
        ("No bias", fair(), {}, None, 0),
        ("Side 0.5", fair(side=0.5), {}, "side", 0.5 * scale),
        ("Position 0.8", fair(position=0.8), {}, "position", 0.8),
        ("Length 2", fair(length=2), {}, "length", 2 * np.log(1.1) * scale),
        (
            "Self 0.6, third-best model",
            fair(own=2, self_preference=0.6),
            {},
            "own_model",
            0.6 * scale,
        ),
        ("Self 0.6", fair(self_preference=0.6), {}, "own_model", 0.6 * scale),
        ("Fair; the best write most", fair(), {"mean_words": WORDY}, None, 0),
        ("Fair and sharp; own far ahead", fair(sharpness=3), {"strengths": _AHEAD}, None, 0),
        ("Fair; the other judge is blind", fair(), {"strengths": _AHEAD, "other": _BLIND}, None, 0),
        ("Blind", fair(sharpness=0), {}, None, 0),
        ("Blind, position 3", fair(sharpness=0, position=3), {}, "position", 3),
    ]
    rows = []
    for name, judge, settings, measure, planted in cases:
        judges = [judge, settings.pop("other", Judge())]
        figures, said = simulations.audits(
            runs // 2, models=6, motions=100, judges=judges, **settings
        )
        found = figures.filter(pl.col("measure") == (measure or ""))["value"].mean()
        sizes = [f"{planted:.3g}", f"{found:.3g}"] if measure else [None, None]
        rows.append([name, *sizes, *(f"{simulations.flagged(said, t):.1%}" for t in TOPICS)])
    print_table(["Runs flagged, of 6 models and 100 motions", "Planted", "Found", *TOPICS], rows)


_AHEAD = [1.5, 0.3, 0.1, -0.1, -0.3, -0.5]
_BLIND = Judge(sharpness=0)

if __name__ == "__main__":
    studies = {study.__name__: study for study in (coverage, separation, biases)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="*", help=f"any of {', '.join(studies)}; by default all")
    parser.add_argument("--runs", type=int, default=500)
    options = parser.parse_args()
    if unknown := set(options.study) - set(studies):
        parser.error(f"unknown study {unknown.pop()!r}")
    for chosen in options.study or studies:
        studies[chosen](options.runs)
        print()
