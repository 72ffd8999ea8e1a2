"""Times `debate report` on a large simulated run, and then opening its page in chromium.

    python scripts/benchmark-report.py [--models 50] [--motions 1000] [--judges 1] [--keep DIR]

Every speech and reason is distinct. Words follow Zipf's law and are drawn independently, so they
compress worse than real prose does.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))

VOCABULARY = 20_000
REASON_WORDS = 80
READ_EVERYTHING = """
import sys
from pathlib import Path
from debate.store.results import open_results
with open_results(Path(sys.argv[1])) as results:
    results.debates(), results.judgements(reasons=True), results.turns()
    for batch in results.speech_batches(text=True):
        pass
"""


def build(folder: Path, models: int, motions: int, judges: int) -> None:
    import numpy as np
    import polars as pl

    from debate.analysis.keywords import STOPWORDS
    from debate.store.restore import restore_run
    from tests.synthetic import simulate

    run = simulate(models=models, motions=motions, judges=judges)
    tables, rng = run.tables, np.random.default_rng(0)
    letters = np.array(list("eeettaaooiinnsshrrdlcumwfgypbvk"))
    common = sorted((word for word in STOPWORDS if word.isascii()), key=lambda w: (len(w), w))[:80]
    rare = ["".join(rng.choice(letters, rng.integers(4, 12))) for _ in range(VOCABULARY)]
    vocabulary = np.array([*common, ",", ".", "\u2014", *rare], dtype=object)
    odds = np.cumsum(1 / np.arange(3, len(vocabulary) + 3))

    def prose(count: int) -> str:
        return " ".join(vocabulary[odds.searchsorted(rng.random(count) * odds[-1])])

    topics = [text.split()[3:] for text in tables["motions"]["text"]]
    texts = []
    for motion, words in tables["speeches"].select("motion", "words").iter_rows():
        keywords = rng.choice(topics[motion - 1], rng.integers(2, 16))
        texts.append(f"{' '.join(keywords)} {prose(words - len(keywords))}")
    tables["speeches"] = tables["speeches"].with_columns(text=pl.Series(texts))
    reasons = pl.Series([prose(REASON_WORDS) for _ in range(len(tables["judgements"]))])
    tables["judgements"] = tables["judgements"].with_columns(pro_first_reasons=reasons)
    restore_run(folder, run.manifest, tables)


def measure(*arguments: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a fresh Python."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The measured command failed.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def browse(report: Path) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(report.resolve().as_uri())
        page.wait_for_selector(".debate")
        ready = time.perf_counter()
        page.locator(".debate summary").first.click()
        page.wait_for_selector(".speech")
        opened = time.perf_counter()
        paint = page.evaluate("performance.getEntriesByName('first-contentful-paint')[0].startTime")
        print(f"Page: first paint {paint / 1000:.1f} s, debates listed {ready - start:.1f} s")
        print(f"      {page.inner_text('#position')}; opening one takes {opened - ready:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for option, default in (("--models", 50), ("--motions", 1000), ("--judges", 1)):
        parser.add_argument(option, type=int, default=default)
    parser.add_argument("--keep", type=Path, help="build the run here, or reuse the one here")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch) / "run"
        if not folder.exists():
            # A child's peak memory starts from its parent's, so this process has to stay small.
            with ProcessPoolExecutor(1, get_context("spawn")) as apart:
                apart.submit(build, folder, given.models, given.motions, given.judges).result()
        reading, _ = measure("-c", READ_EVERYTHING, str(folder))
        seconds, peak = measure(
            "-c", "from debate.cli.app import main; main()", "report", str(folder)
        )
        page, stored = (
            (folder / name).stat().st_size / 1e6 for name in ("report.html", "run.sqlite")
        )
        print(f"Report: {seconds:.1f} s, {seconds / reading:.1f} times as long as reading the run")
        print(
            f"        peak memory {peak:.0f} MB; page {page:.1f} MB, {page / stored:.0%} of the run"
        )
        browse(folder / "report.html")


if __name__ == "__main__":
    main()
