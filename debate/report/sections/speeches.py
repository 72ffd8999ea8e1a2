"""Word windows, and tokens and time."""

from debate.analysis.speeches import costs, word_windows
from debate.report.run import Run
from debate.report.section import Section


def speeches_section(run: Run) -> Section | None:
    if run.speeches.is_empty():
        return None
    values = {
        "windows": run.best_first(word_windows(run.speeches)).to_dicts(),
        "costs": run.best_first(
            costs(run.speeches, run.judgements, run.results.timings())
        ).to_dicts(),
    }
    return Section("speeches", "Length and cost", values)
