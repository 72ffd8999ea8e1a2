"""Reproduces the simulation figures in docs/adaptive.md.

python scripts/simulate-adaptive.py [validity] [cost] [close] [--runs N]
"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from debate.cli.output import print_table
from tests import adaptive_trials as trials
from tests.adaptive_trials import FIELDS, LEVEL, Work

# Costs in generated tokens. Reading a token costs 0.15 of one, and shared prefixes are cached.
SPEECH = 270 + 0.15 * 110
VERDICT = 8 + 0.15 * 570
REASONS = 70
JUDGE_SIZES = (1, 4)


def validity(runs: int) -> None:
    # Two models just over the tolerance apart are the likeliest to be settled the wrong way round.
    cases = [
        ("12 spread", FIELDS["spread"], {"tolerance": 20}, runs),
        ("12 bunched", FIELDS["bunched"], {"tolerance": 20}, runs),
        ("12 level", LEVEL, {"tolerance": 20}, runs),
        ("4 level", (0,) * 4, {"tolerance": 0}, 2 * runs),
        ("2 level", (0, 0), {"tolerance": 0}, 4 * runs),
        ("2, 21 points apart", (0.083, -0.083), {"tolerance": 20}, 4 * runs),
        ("12 spread", FIELDS["spread"], {"width": 40}, runs),
        ("12 level", LEVEL, {"width": 40}, runs),
    ]
    rows = []
    for name, strengths, goal, count in cases:
        done = [trials.adaptive(strengths, seed, **goal) for seed in range(count)]
        errors = [trials.mistakes(trial, strengths, goal.get("tolerance", 0)) for trial in done]
        missed, false_gap, misplaced = np.mean(errors, axis=0)
        rounds = [trial.work.rounds for trial in done]
        rows.append(
            [
                name,
                *(f"{key} {value}" for key, value in goal.items()),
                count,
                f"{1 - missed:.1%}",
                f"{false_gap:.1%}",
                f"{misplaced:.1%}" if "tolerance" in goal else None,
                f"{np.mean(rounds):.1f} ({max(rounds)})",
            ]
        )
    header = ["Models", "Goal", "Runs", "Coverage", "False separation", "Settled wrongly"]
    print_table([*header, "Rounds (most)"], rows, left=2)


def cost(runs: int) -> None:
    _compare(runs // 2, tolerance=20)


def close(runs: int) -> None:
    _compare(runs // 10, tolerance=5)


def _compare(runs: int, tolerance: int) -> None:
    def saving(other: Work, other_reasons: int, work: Work, reasons: int) -> str:
        ratios = (_cost(other, other_reasons, s) / _cost(work, reasons, s) for s in JUDGE_SIZES)
        return " to ".join(f"{ratio:.1f}" for ratio in ratios)

    blind_peer = trials.fixed_to_settle(LEVEL, tolerance, runs, fresh_speeches=True)
    blind = trials.fixed_to_settle(LEVEL, tolerance, runs)
    sizes, savings = [], []
    for name, field in FIELDS.items():
        peer = trials.fixed_to_settle(field, tolerance, runs, fresh_speeches=True)
        fixed = trials.fixed_to_settle(field, tolerance, runs)
        work, settled = trials.adaptive_to_settle(field, tolerance, runs)
        counts = (peer.debates, fixed.debates, work.debates, work.speeches, work.loads)
        sizes.append([name, *(f"{n:,.0f}" for n in counts), f"{work.rounds:.1f}", f"{settled:.0%}"])
        for sized, (theirs, ours) in {"this": (peer, fixed), "any": (blind_peer, blind)}.items():
            against_peer = [saving(theirs, 2, work, reasons) for reasons in (1, 0)]
            savings.append([name, f"{sized} field", *against_peer, saving(ours, 1, work, 1)])
    header = ["Peer's debates", "Fixed debates", "Adaptive debates", "Speeches", "Loads", "Rounds"]
    print_table([f"Settling to {tolerance} points", *header, "Settled"], sizes)
    print(f"\nFor any field, the peer needs {blind_peer.debates:,} and fixed {blind.debates:,}.\n")
    header = ["Others sized for", "Against peer", "Without reasons", "Against fixed"]
    print_table(["Saving, judge 1x to 4x", *header], savings, left=2)


def _cost(work: Work, orders_with_reasons: int, judge_size: int) -> float:
    judging = 2 * VERDICT + orders_with_reasons * REASONS
    return work.speeches * SPEECH + work.debates * judge_size * judging


if __name__ == "__main__":
    studies = {study.__name__: study for study in (validity, cost, close)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="*", help=f"any of {', '.join(studies)}; by default all")
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    if unknown := set(options.study) - set(studies):
        parser.error(f"unknown study {unknown.pop()!r}")
    for chosen in options.study or studies:
        studies[chosen](options.runs)
        print(flush=True)
