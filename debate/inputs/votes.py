"""Reading anyone's file of pairwise results."""

import logging
import re
from pathlib import Path

import polars as pl

from debate.errors import DebateError
from debate.inputs.table import LINE, Column, locate, read_table

logger = logging.getLogger(__name__)

MAX_NAME = 200

_A, _B = ("model_a", "left"), ("model_b", "right")
_TIES = ("tie", "draw", "tie (bothbad)", "both_bad", "both_good")


def read_votes(
    path: str | Path,
    *,
    a: str | None = None,
    b: str | None = None,
    winner: str | None = None,
    cluster: str | None = None,
) -> pl.DataFrame:
    """a, b, score (1, ½ or 0, for `a`), and cluster if one is asked for.

    The options name columns. A winner is a seat (`model_a`, `left`, `a`, or the name of that
    seat's column), either model's name, or a word for a tie.
    """
    if a and b and _key(a) == _key(b):
        raise DebateError(f"Both models cannot come from the same column, {a!r}.")
    headers = {"a": (a,) if a else _A, "b": (b,) if b else _B, "winner": (winner or "winner",)}
    if cluster:
        headers["cluster"] = (cluster,)
    rows = read_table(path, [Column(name, spellings) for name, spellings in headers.items()])
    if rows.is_empty():
        raise DebateError(f"{path} has no results, only a header.")

    def refuse(wrong: pl.Expr, problem: str) -> None:
        """Only `problem` is a template: what the file and the user wrote goes in as values."""
        if (found := rows.filter(wrong)).is_empty():
            return
        row = found.row(0, named=True)
        cells = {name: repr(str(cell)[:60]) for name, cell in row.items()}
        columns = {name: " or ".join(map(repr, spellings)) for name, spellings in headers.items()}
        more = f" {found.height:,} rows have this fault." if found.height > 1 else ""
        text = problem.format(**cells, column=columns, seats=f"{a or _A[0]!r}, {b or _B[0]!r}")
        raise DebateError(f"{locate(path, row[LINE])}: {text}{more}")

    for name in headers:
        refuse(pl.col(name).is_null(), f"{{column[{name}]}} is blank.")
    longest = pl.max_horizontal(pl.col("a", "b").str.len_chars())
    refuse(longest > MAX_NAME, f"a model's name is over {MAX_NAME} characters.")

    rows = _one_spelling(rows)
    words = _winner_words(a, b)
    scores = {value: words.get(_key(value)) for value in rows["winner"].unique()}
    won, first, second = (_folded(name) for name in ("winner", "a", "b"))
    rows = rows.with_columns(
        by_word=pl.col("winner").replace_strict(scores, return_dtype=pl.Float64),
        by_name=pl.when(won == first).then(1.0).when(won == second).then(0.0),
    )
    refuse(
        pl.col("by_word").is_null() & pl.col("by_name").is_null(),
        "unknown winner {winner}. Write {seats}, 'tie', or the name of either model in the row.",
    )
    refuse(
        (pl.col("by_word") != pl.col("by_name")) & (pl.col("a") != pl.col("b")),
        "the winner {winner} could mean a model or a seat. Use 'model_a' and 'model_b'.",
    )
    return rows.with_columns(score=pl.coalesce("by_word", "by_name")).select(
        "a", "b", "score", *([pl.col("cluster").str.normalize("NFKC")] if cluster else [])
    )


def _one_spelling(rows: pl.DataFrame) -> pl.DataFrame:
    """Names that differ only in case or spacing are one model, under its commonest spelling."""
    used = pl.concat([rows["a"], rows["b"].alias("a")]).value_counts()
    names = used.sort("count", "a", descending=[True, False]).with_columns(
        usual=pl.col("a").first().over(_folded("a"))
    )
    odd = names.filter(pl.col("a") != pl.col("usual"))
    if odd.is_empty():
        return rows
    example = odd["a"][0], odd["usual"][0]
    logger.warning(
        "Names that differ only in case or spacing, as %r and %r do, are merged.", *example
    )
    return rows.with_columns(pl.col("a", "b").replace(odd["a"], odd["usual"]))


def _folded(column: str) -> pl.Expr:
    return pl.col(column).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")


def _winner_words(a: str | None, b: str | None) -> dict[str, float]:
    first, second = ({_key(word) for word in words} for words in (("a", *_A), ("b", *_B)))
    if _key(a or "") in second or _key(b or "") in first:
        first, second = second, first
    return {
        **dict.fromkeys(map(_key, _TIES), 0.5),
        **dict.fromkeys(first, 1.0),
        **dict.fromkeys(second, 0.0),
        **{_key(column): score for column, score in ((a, 1.0), (b, 0.0)) if column},
    }


def _key(word: str) -> str:
    # Signs and points stay, so that "-1" is not read as a column called "1".
    return re.sub(r"[\s_()]+", "", word.casefold())
