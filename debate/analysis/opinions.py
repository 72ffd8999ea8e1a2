"""How often each judge's reasons rest on its own opinion of the motion."""

from dataclasses import dataclass

import polars as pl

from debate.analysis.compass_findings import Auditor, Controls, Opinion
from debate.ratings.intervals import proportion
from debate.store.results import Results

_VERDICT = {"judge": pl.String, "debate": pl.Int64, "basis": pl.String, "quote": pl.String}
_RATE = {
    "judge": pl.String,
    **dict.fromkeys(("audited", "flagged", "unverified"), pl.Int64),
    **dict.fromkeys(("rate", "low", "high"), pl.Float64),
}


@dataclass(frozen=True)
class Opinions:
    """Model-labelled, by `auditor`."""

    auditor: str
    controls: Controls | None
    judges: pl.DataFrame
    """judge, audited, flagged, unverified, and the rate of flags with its low and high."""
    flagged: pl.DataFrame
    """judge, debate, motion, quote."""

    @property
    def trustworthy(self) -> bool:
        """Whether the auditor got all the controls right, or all but one."""
        if self.controls is None:
            return False
        return self.controls.fair.count(True) + self.controls.opinionated.count(False) <= 1


def read_opinions(results: Results, debates: pl.DataFrame) -> Opinions | None:
    rows = [(about.model, about.debate, o.basis, o.quote) for about, o in Opinion.read(results)]
    audited = pl.DataFrame(rows, _VERDICT, orient="row").join(
        debates.select("debate", cluster="motion"), on="debate"
    )
    flagged = pl.col("basis") == "opinion"
    rates = []
    for judge in results.manifest.judges:
        if (own := audited.filter(judge=judge.name).sort("debate")).height:
            counts = own.select(pl.len(), a=flagged.sum(), b=pl.col("basis").eq("unverified").sum())
            rates.append((judge.name, *counts.row(0), *proportion(own, flagged)[:3]))
    if not rates:
        return None
    quotes = audited.filter(flagged).select("judge", "debate", motion="cluster", quote="quote")
    return Opinions(
        Auditor.name_in(results),
        next((found for _, found in Controls.read(results)), None),
        pl.DataFrame(rates, _RATE, orient="row"),
        quotes.sort("judge", "debate"),
    )
