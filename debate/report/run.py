"""What the sections share, each table read or worked out once."""

from functools import cached_property

import polars as pl

from debate.analysis.audit import audit_judges
from debate.analysis.outcomes import Outcomes
from debate.analysis.overlap import speech_overlap
from debate.analysis.standings import debate_standings
from debate.ratings.comparisons import points
from debate.store.results import Results


class Run:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.manifest = results.manifest
        self.motions = results.motions()
        self.debates = results.debates()
        # An error may name a server or a path, so no section gets to see it.
        self.judgements = results.judgements(reasons=True, cost=True).drop("error")
        verdicts = self.judgements.drop("pro_first_reasons", "con_first_reasons")
        self.outcomes = Outcomes(self.manifest, self.debates, verdicts)
        self.judges = self.outcomes.judges
        self.standings = debate_standings(self.outcomes)
        self.audit = audit_judges(self.outcomes)
        self.contestants: list[str] = self.standings.standings["model"].to_list()
        """Best first."""

    @cached_property
    def speeches(self) -> pl.DataFrame:
        """Without their text, and with `coverage` and `overlap`."""
        batches = self.results.speech_batches(text=True)
        return pl.concat(speech_overlap(batch, self.motions) for batch in batches)

    @cached_property
    def points(self) -> pl.DataFrame:
        """debate, and pro's points from the panel. Forfeits are left out."""
        judged = self.outcomes.comparisons().filter(pl.col("forfeit").is_null())
        return judged.select("debate", points=points(pl.col("score")))

    def best_first(self, table: pl.DataFrame) -> pl.DataFrame:
        """Sorted by its `model` column, in the order of the standings."""
        places = {model: place for place, model in enumerate(self.contestants)}
        place = pl.col("model").replace_strict(places, default=len(places))
        return table.sort(place, maintain_order=True)
