"""The debate browser's frame. Its contents come from `transcripts`."""

from debate.report.run import Run
from debate.report.section import Section
from debate.report.transcripts import held_debates


def debates_section(run: Run) -> Section | None:
    played = run.debates["played"].sum()
    if not played:
        return None
    held = held_debates(run)
    values = {"played": played, "held": len(held), "motions": held["motion"].n_unique()}
    return Section("debates", "Debates", values)
