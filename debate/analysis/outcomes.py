"""A debate run's results, and the comparisons that they make."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

from debate.errors import DebateError, suggest
from debate.ratings.comparisons import points
from debate.store.manifest import Manifest
from debate.store.results import Results

_FORFEIT_SCORES = {"pro": 0.0, "con": 1.0, "both": 0.5}
_SPOKEN = (pl.col("pro_words") > 0) & (pl.col("con_words") > 0) & pl.col("forfeit").is_null()
_LENGTH = pl.when(_SPOKEN).then((pl.col("pro_words") / pl.col("con_words")).log()).otherwise(0.0)


@dataclass(frozen=True)
class Outcomes:
    """`debates` and `judgements` are the tables of `Results`."""

    manifest: Manifest
    debates: pl.DataFrame
    judgements: pl.DataFrame

    @classmethod
    def read(cls, results: Results) -> Self:
        return cls(results.manifest, results.debates(), results.judgements())

    @property
    def models(self) -> list[str]:
        return [entrant.name for entrant in self.manifest.contestants]

    @property
    def judges(self) -> list[str]:
        return [entrant.name for entrant in self.manifest.judges]

    @property
    def pending(self) -> int:
        """Scheduled debates that are not played, or not scored by every judge."""
        scored = self.verdicts.filter(pl.col("score").is_not_null()).group_by("debate").len()
        done = self._contests.join(scored, on="debate", how="left").filter(
            pl.col("forfeit").is_not_null() | (pl.col("len").fill_null(0) == len(self.judges))
        )
        return self.debates.height - done.height

    @cached_property
    def verdicts(self) -> pl.DataFrame:
        """`judgements`, with each debate's a (pro), b (con), cluster (motion), side and length."""
        judged = self._contests.filter(pl.col("forfeit").is_null()).drop("forfeit")
        return self.judgements.join(judged, on="debate", maintain_order="left")

    def verdicts_of(self, judge: str) -> pl.DataFrame:
        if judge not in self.judges:
            raise DebateError(f"This run has no judge {judge!r}. {suggest(judge, self.judges)}")
        return self.verdicts.filter(judge=judge)

    def comparisons(self, judge: str | None = None, *, hard: bool = False) -> pl.DataFrame:
        """Each debate with an outcome: debate, a (pro), b (con), cluster (motion), forfeit, score,
        and the terms `side` (1) and `length` (log of pro's words over con's), both 0 in a forfeit.

        The score is one judge's, or the mean of those who scored it. With `hard`, each judge's
        score first becomes 1, ½ or 0. A forfeit is a loss, and a draw if both sides forfeit.
        """
        verdicts = self.verdicts if judge is None else self.verdicts_of(judge)
        score = points(pl.col("score")) if hard else pl.col("score")
        scores = verdicts.select("debate", score=score).group_by("debate").mean()
        forfeit = pl.col("forfeit").replace_strict(_FORFEIT_SCORES, default=None)
        return (
            self._contests.join(scores, on="debate", how="left", maintain_order="left")
            .with_columns(score=pl.coalesce(forfeit, "score"))
            .drop_nulls("score")
        )

    @cached_property
    def _contests(self) -> pl.DataFrame:
        return self.debates.filter("played").select(
            "debate",
            a="pro",
            b="con",
            cluster="motion",
            forfeit="forfeit",
            side=pl.col("forfeit").is_null().cast(pl.Float64),
            length=_LENGTH,
        )
