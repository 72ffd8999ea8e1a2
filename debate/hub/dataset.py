"""Writing a run as a dataset folder."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from debate.analysis.outcomes import Outcomes
from debate.analysis.standings import Standings, debate_standings
from debate.hub.card import render_card, repeat_config
from debate.hub.index import FORMAT, INDEX, Index, write_index
from debate.hub.privacy import local_secrets, old_names, portable, redact
from debate.hub.tables import Snapshot, table_path
from debate.hub.withholding import withhold
from debate.report.page import write_report
from debate.store.local import read_local
from debate.store.restore import restore_run
from debate.store.results import open_results

# The Hub's viewer reads a row group at a time, and refuses large ones.
_ROW_GROUP = 10_000


@dataclass(frozen=True)
class SentFile:
    path: str
    bytes: int
    rows: int | None


@dataclass(frozen=True)
class Export:
    """What went out."""

    location: str
    """A folder, or an address on the Hub."""
    contestants: tuple[str, ...]
    judges: tuple[str, ...]
    files: tuple[SentFile, ...]


@dataclass(frozen=True)
class Draft:
    """A whole export, in a temporary folder."""

    folder: Path
    index: Index
    files: tuple[SentFile, ...]
    """The index comes last."""

    def sent_to(self, location: str) -> Export:
        contestants = tuple(entrant.name for entrant in self.index.manifest.contestants)
        judges = tuple(entrant.name for entrant in self.index.manifest.judges)
        return Export(location, contestants, judges, self.files)


@contextmanager
def draft_export(
    run: Path, exclude: Collection[str], rename: Mapping[str, str], within: Path | None = None
) -> Iterator[Draft]:
    exclude = [exclude] if isinstance(exclude, str) else exclude
    with open_results(run) as results:
        whole = portable(Snapshot.read(results))
    chosen = withhold(whole, exclude, rename)
    chosen = redact(chosen, local_secrets(read_local(run), run) | old_names(whole, chosen, rename))
    del whole
    with TemporaryDirectory(prefix=".export-", dir=within) as scratch:
        folder, copy = Path(scratch) / "dataset", Path(scratch) / "run"
        # The report is drawn from a run that never held what is left out.
        restore_run(copy, chosen.manifest, chosen.tables)
        write_report(copy, folder)
        with open_results(copy) as results:
            outcomes = Outcomes.read(results)
        yield _write(folder, chosen, outcomes, [name.strip() for name in rename.values()])


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write(folder: Path, run: Snapshot, outcomes: Outcomes, renamed: list[str]) -> Draft:
    standings = debate_standings(outcomes)
    rows = {}
    (folder / "data").mkdir()
    for name, table in _for_readers(run, outcomes, standings).items():
        # `datasets` cannot open a Parquet file with no rows.
        if table.height:
            table.write_parquet(folder / table_path(name), row_group_size=_ROW_GROUP)
            rows[name] = table.height
    plots = [f"plots/{plot.name}" for plot in sorted(folder.glob("plots/*.svg"))]
    card = render_card(run.manifest, standings, rows, plots, renamed)
    for name, text in (("README.md", card), ("config.yaml", repeat_config(run.manifest, renamed))):
        (folder / name).write_text(text, encoding="utf-8", newline="")

    paths = sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
    checksums = {path: checksum(folder / path) for path in paths}
    index = Index(format=FORMAT, manifest=run.manifest, files=checksums)
    write_index(folder, index)
    heights = {table_path(name): count for name, count in rows.items()}
    files = (SentFile(p, (folder / p).stat().st_size, heights.get(p)) for p in (*paths, INDEX))
    return Draft(folder, index, tuple(files))


def _for_readers(
    run: Snapshot, outcomes: Outcomes, standings: Standings
) -> dict[str, pl.DataFrame]:
    """The tables, with columns that spare a reader some arithmetic. A pull works these out anew."""
    motions = run.tables["motions"].select("motion", motion_text="text")
    scores = outcomes.comparisons().select("debate", "score")
    debates = run.tables["debates"].join(motions, "motion", "left", maintain_order="left")
    judgements = run.tables["judgements"].with_columns(
        pro_first_probability=1 / (1 + (-pl.col("pro_first_log_odds")).exp()),
        con_first_probability=1 / (1 + pl.col("con_first_log_odds").exp()),
    )
    return {
        "debates": debates.join(scores, "debate", "left", maintain_order="left"),
        "standings": standings.standings,
        **{name: table for name, table in run.tables.items() if name != "debates"},
        "judgements": judgements,
    }
