"""Times Debate League against the original method, inspect_ai and a bare client.

A MODEL is a Hub id, a folder, or a config entry such as '{model: ID, gpus: [2, 3]}'. Every model
stays loaded throughout, so they must fit together. Choose models that do not think.
"""

import argparse
import asyncio
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from debate.config import Model, Turn, parse_model
from debate.errors import DebateError
from debate.serving.placement.cards import find_cards
from scripts.peer_benchmark.arms import ARMS, REPLAYS, Benchmark
from scripts.peer_benchmark.servers import KEY, KEY_VARIABLE, serving
from scripts.peer_benchmark.summary import summarise

SPEAKER = "HuggingFaceTB/SmolLM2-135M-Instruct"
JUDGE = "HuggingFaceTB/SmolLM2-360M-Instruct"
# Twenty debates never fill 64 places, so on a CPU everything is sent at once.
ON_CPU = {"motions": 2, "repeats": 1, "concurrency": [64], "serial": 1}
ON_GPU = {"motions": 100, "repeats": 3, "concurrency": [64, 256, 1024], "serial": 10}
# What `debate run` gives a vLLM server that it starts, as opposed to one at a URL.
OUR_CONCURRENCY = 512


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parse(arguments)
    entries = [*_contestants(options.contestants), parse_model(options.judge)]
    options.out.mkdir(parents=True, exist_ok=True)
    os.environ[KEY_VARIABLE] = KEY
    with serving(entries, options.out) as served:
        *contestants, judge = (entry.model_dump(exclude_unset=True) for entry in served)
        settings = {
            "motions": {"source": options.source, "count": options.motions},
            "format": {"words": options.words},
            "contestants": contestants,
            "judges": [judge],
            "serving": {"concurrency": OUR_CONCURRENCY, "timeout": 3600},
        }
        benchmark = Benchmark(settings, options.concurrency, options.serial, options.out)
        asyncio.run(benchmark.run(options.arms, options.repeats))
    summarise(benchmark.costs, benchmark.tuned, options.runs)


def _contestants(given: Sequence[str]) -> list[Model]:
    """A model that is given again is entered again, at a slightly higher temperature."""
    entries: list[Model] = []
    for index, text in enumerate(given):
        entry = parse_model(text)
        if earlier := given[:index].count(text):
            twin = {
                "name": f"{entry.name}-{earlier}",
                "sampling": {"temperature": 0.5 + earlier / 50},
            }
            entry = parse_model(entry.model_dump(exclude_unset=True) | twin)
        entries.append(entry)
    return entries


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    def count(text: str) -> int:
        if not text.isdecimal() or int(text) < 1:
            raise argparse.ArgumentTypeError("give a whole number from 1 up")
        return int(text)

    parser = argparse.ArgumentParser(
        "scripts/benchmark",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--contestants", nargs="+", metavar="MODEL", default=[SPEAKER] * 5, help="two or more")
    add("--judge", metavar="MODEL", default=JUDGE, help="one judge")
    add("--source", default="builtin", help="of motions: a file or a Hub dataset")
    add("--motions", type=count, help="how many")
    add("--words", type=count, nargs=2, default=Turn().words, help="fewest and most in a speech")
    add("--repeats", type=count, help="passes through the arms")
    add("--concurrency", type=count, nargs="+", help="tried for the peer and the limit")
    add("--serial", type=count, help="debates for the arms that make one call at a time")
    add("--arms", nargs="+", choices=ARMS, metavar="ARM", default=ARMS, help="which to run")
    add("--runs", type=count, default=100, help="simulated tournaments for each design")
    add("--out", type=Path, default=Path("outputs/benchmark"), help="for logs and results.json")
    parser.set_defaults(**(ON_GPU if find_cards()[0].uuid else ON_CPU))
    options = parser.parse_args(arguments)
    if len(options.contestants) < 2:
        parser.error("give two contestants or more")
    if set(REPLAYS) & set(options.arms) and "default" not in options.arms:
        parser.error(f"{' and '.join(REPLAYS)} replay the default arm's calls, so they need it")
    return options


if __name__ == "__main__":
    try:
        main()
    except DebateError as error:
        sys.exit(f"Error: {error}")
