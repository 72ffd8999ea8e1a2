"""The opinion audit."""

from debate.analysis.opinions import read_opinions
from debate.report.run import Run
from debate.report.section import Section

_QUOTES = 50


def opinions_section(run: Run) -> Section | None:
    opinions = read_opinions(run.results, run.debates)
    if opinions is None:
        return None
    quoted = opinions.flagged.group_by("judge", "motion", "quote", maintain_order=True).len()
    quoted = quoted.join(run.motions, on="motion", maintain_order="left")
    judges = [
        row | {"quotes": quoted.filter(judge=row["judge"])[:_QUOTES].to_dicts()}
        for row in opinions.judges.to_dicts()
    ]
    return Section("opinions", "Opinion audit", {"opinions": opinions, "judges": judges})
