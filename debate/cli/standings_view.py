"""Standings in the terminal."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from debate.cli.output import print_table, say

if TYPE_CHECKING:
    import polars as pl

    from debate.analysis.standings import Standings
    from debate.ratings.ranking import Ranking

Against = Annotated[
    str | None, typer.Option(metavar="NAME", help="Give each model's difference from this one.")
]

Row = Mapping[str, Any]
Cells = dict[str, Callable[[Row], object]]

_RANKING: Cells = {
    "Rank": lambda row: row["rank"],
    "Model": lambda row: row["model"],
    "W-D-L": lambda row: f"{row['wins']}-{row['draws']}-{row['losses']}",
    "Points": lambda row: f"{row['points']:.1f}",
    "Rating": lambda row: _number(row["rating"]),
    "95% interval": lambda row: _span(row["low"], row["high"]),
    "Ranks": lambda row: _ranks(row["best_rank"], row["worst_rank"]),
}
_VIEWS: Cells = {
    "Hard": lambda row: _number(row["hard_rating"]),
    "Length": lambda row: _number(row["length_rating"]),
}
_JUDGES: Cells = {
    "Judge": lambda row: row["judge"],
    "Debates": lambda row: row["debates"],
    "Unscored": lambda row: row["unscored"],
    "Pro": lambda row: _number(row["pro_rate"], ".0%"),
    "95% interval": lambda row: _span(row["pro_low"], row["pro_high"], ".0%"),
    "First shown": lambda row: _number(row["first_rate"], ".0%"),
    "Flips": lambda row: _number(row["flip_rate"], ".0%"),
}
_AGAINST: Cells = {
    "Model": lambda row: row["model"],
    "Against": lambda row: row["against"],
    "Difference": lambda row: _number(row["difference"], "+z.0f"),
    "95% interval": lambda row: _span(row["low"], row["high"], "+z.0f"),
    "Separated": lambda row: "yes" if row["separated"] else "no",
}


def print_standings(result: "Standings") -> None:
    by = "" if result.judge is None else f", judged by {result.judge}"
    pending = f" Pending: {result.pending:,}." if result.pending else ""
    say(f"Debates: {result.contests:,}{by}. Motions: {result.clusters:,}.{pending}\n")
    _print_ratings(result, _RANKING | _VIEWS)
    if result.contests:
        say("Ranks: those it may hold. Hard: from hard votes. Length: at equal length.")
    if result.judges.height:
        say()
        _print(result.judges, _JUDGES, left=1)
    _print_words(result)


def print_ranking(result: "Ranking") -> None:
    _print_ratings(result, _RANKING)
    _print_words(result)


def _print_ratings(result: "Ranking", cells: Cells) -> None:
    if result.standings["component"].drop_nulls().n_unique() > 1:
        _print(result.standings, {"Group": lambda row: row["component"], **cells}, left=3)
    else:
        _print(result.standings, cells, left=2)


def _print_words(result: "Ranking") -> None:
    if result.against is not None:
        say()
        _print(result.against, _AGAINST, left=2)
    say(f"\n{result.finding}")
    if result.anchor is not None:
        say(f"{result.anchor} is fixed at 1000, and intervals are of the difference from it.")
    for note in result.notes:
        say(note)


def _print(table: "pl.DataFrame", cells: Cells, left: int) -> None:
    rows = ([cell(row) for cell in cells.values()] for row in table.iter_rows(named=True))
    print_table(list(cells), rows, left=left)


def _number(value: float | None, style: str = "z.0f") -> str | None:
    return None if value is None else format(value, style)


def _span(low: float | None, high: float | None, style: str = "z.0f") -> str | None:
    return None if low is None else f"{_number(low, style)} to {_number(high, style)}"


def _ranks(best: int | None, worst: int | None) -> object:
    return best if best == worst else f"{best}-{worst}"
