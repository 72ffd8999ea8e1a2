"""What the page opens with."""

from dataclasses import dataclass

from debate.ratings.notes import counted
from debate.report.run import Run
from debate.text.sentences import split_sentences


@dataclass(frozen=True)
class Summary:
    headline: str
    lead: str
    cautions: list[str]
    counts: dict[str, int]


def summary(run: Run) -> Summary:
    standings = run.standings
    cautions = list(standings.notes)
    if standings.pending:
        cautions.append(
            f"This run is unfinished: {standings.pending:,} of {counted(len(run.debates), 'debate')} "
            "had yet to be played, or scored by every judge. Run it again to go on."
        )
    headline, *rest = split_sentences(standings.finding)[0]
    counts = {
        "model": len(run.contestants),
        "judge": len(run.judges),
        "motion": len(run.motions),
        "decided debate": standings.contests,
    }
    return Summary(headline, "".join(rest), cautions, counts)
