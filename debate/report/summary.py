"""What the page opens with."""

from collections.abc import Iterator
from dataclasses import dataclass

from debate.ratings.intervals import MIN_CLUSTERS
from debate.ratings.notes import counted, listed
from debate.report.run import Run

# Side and position are missing on purpose: the method cancels both.
_WORRIES = {
    "signal": "Verdicts from {} could be chance or habit: no effect of the speeches shows.",
    "length": "Verdicts from {} depend on length, so compare the ratings at equal length.",
    "self": "Verdicts from {} treat the judge's own model or family differently from the rest.",
}


@dataclass(frozen=True)
class Summary:
    headline: str
    lead: str
    cautions: list[str]
    counts: dict[str, int]


def summary(run: Run) -> Summary:
    standings = run.standings
    # Cutting at a full stop would not do, since a model's name can hold one.
    headline, cut, detail = standings.finding.partition(" Separated: ")
    lead = cut + detail
    if 0 < standings.clusters < MIN_CLUSTERS:
        headline, lead = "A demonstration, not a ranking.", standings.finding
    counts = {
        "model": len(run.contestants),
        "judge": len(run.judges),
        "motion": len(run.motions),
        "decided debate": standings.contests,
    }
    return Summary(headline, lead.strip(), list(_cautions(run)), counts)


def _cautions(run: Run) -> Iterator[str]:
    if pending := run.standings.pending:
        yield (
            f"This run is unfinished: {pending:,} of {counted(len(run.debates), 'debate')} had "
            "yet to be played, or to be scored by every judge."
        )
    yield from run.standings.notes
    flagged = run.audit.conclusions.filter("flagged")
    for topic, worry in _WORRIES.items():
        if judges := flagged.filter(topic=topic)["judge"].unique(maintain_order=True).to_list():
            yield worry.format(listed(judges))
