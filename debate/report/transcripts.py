"""What the debate browser reads: an index, and compressed chunks that it opens on demand."""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from debate.analysis.judge_rates import RATES
from debate.ratings.comparisons import points
from debate.report.run import Run

CHUNK_ROWS = 256
MAX_WORDS = 50_000_000
"""Of speeches and reasons in one page, which is then about 200 MB."""

_LETTERS_PER_WORD = 6
_COMPRESSION = 4
_THREADS = 4
_CHUNKS_AT_ONCE = 32
_VERDICT = pl.struct("judge", "score", "^(pro|con)_first_(winner|log_odds|reasons)$")


def held_debates(run: Run) -> pl.DataFrame:
    """The played debates of as many whole motions as fit in `MAX_WORDS`."""
    letters = pl.sum_horizontal(pl.col("^.*_reasons$").str.len_chars()).cast(pl.Int64)
    reasons = run.judgements.select("debate", words=letters // _LETTERS_PER_WORD)
    words = pl.concat(
        part.select("motion", "words")
        for part in (run.speeches, reasons.join(run.debates, on="debate"))
    )
    totals = words.group_by("motion").sum().sort("motion")
    too_many = totals.filter(pl.col("words").cum_sum() > MAX_WORDS)
    held = run.debates.filter("played").join(too_many, on="motion", how="anti")
    return held.sort("motion", "debate")


def packs(run: Run) -> Iterator[tuple[str, str]]:
    """Names, each with JSON that is deflated and in base64.

    Place N of a kind is row N % CHUNK_ROWS of the pack KIND-(N // CHUNK_ROWS).
    """
    debates = held_debates(run)
    yield "index", _pack(json.dumps(_index(run, debates)))

    turns = run.results.turns().join(debates, on="debate", how="semi")
    facts = run.speeches.join(turns, on="speech", how="semi")
    shown = ("text", "words", "fit", "coverage", "overlap")
    places, chunks = [], 0
    for batch in run.results.speech_batches(text=True):
        held = batch.select("speech", "text").join(facts, on="speech", maintain_order="left")
        places.append(held.select("speech").with_row_index("place", chunks * CHUNK_ROWS))
        for pack in _chunks(held.select(shown)):
            yield f"speeches-{chunks}", pack
            chunks += 1

    turns = turns.join(pl.concat(places), on="speech")
    parts = debates.select("debate").iter_slices(CHUNK_ROWS * _CHUNKS_AT_ONCE)
    details = (pack for part in parts for pack in _chunks(_details(run, part, turns)))
    for chunk, pack in enumerate(details):
        yield f"debates-{chunk}", pack


def _index(run: Run, debates: pl.DataFrame) -> dict[str, object]:
    """Columns with an entry for each debate: enough to filter and list them."""

    def columns(outcomes: pl.DataFrame, *names: str) -> dict[str, list[object]]:
        rows = debates.select("debate").join(outcomes, "debate", "left", maintain_order="left")
        return rows.select(names).to_dict(as_series=False)

    verdicts = run.judgements.select(
        "debate", "judge", points=points(pl.col("score")), flipped=RATES["flip"]
    )
    motions = run.motions.join(debates, on="motion", how="semi").sort("motion")
    listing = debates.select(
        pl.col("motion").rank("dense") - 1, _place(("pro", "con"), run.contestants), "forfeit"
    )
    return {
        "chunk_rows": CHUNK_ROWS,
        "models": run.contestants,
        "turns": [turn.name for turn in run.manifest.experiment.format],
        "motions": motions.select("text", "info").to_dicts(),
        **listing.to_dict(as_series=False),
        **columns(run.points, "points"),
        "judges": [
            {"name": judge, **columns(verdicts.filter(judge=judge), "points", "flipped")}
            for judge in run.judges
        ],
    }


def _details(run: Run, debates: pl.DataFrame, turns: pl.DataFrame) -> pl.DataFrame:
    spoken = turns.join(debates, on="debate", how="semi")
    judged = run.judgements.join(debates, on="debate", how="semi")
    for table in (
        spoken.group_by("debate").agg(turns=pl.struct("turn", "side", "place")),
        judged.with_columns(_place(["judge"], run.judges))
        .group_by("debate")
        .agg(verdicts=_VERDICT),
    ):
        debates = debates.join(table, on="debate", how="left", maintain_order="left")
    return debates.drop("debate")


def _place(columns: Sequence[str], names: Sequence[str]) -> pl.Expr:
    return pl.col(columns).cast(pl.Enum(names)).to_physical()


def _chunks(rows: pl.DataFrame) -> Iterator[str]:
    with ThreadPoolExecutor(_THREADS) as threads:
        yield from threads.map(
            lambda chunk: _pack(chunk.write_json()), rows.iter_slices(CHUNK_ROWS)
        )


def _pack(document: str) -> str:
    return b64encode(zlib.compress(document.encode(), _COMPRESSION)).decode()
