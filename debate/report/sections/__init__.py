"""The page's sections, in order.

To add one, write a function from a `Run` to a `Section` (None when it has nothing to show), give
it a template of the section's name, and list it here. templates/parts.html has tables and charts.
"""

from collections.abc import Callable

from debate.report.run import Run
from debate.report.section import Section
from debate.report.sections.compass import compass_section
from debate.report.sections.debates import debates_section
from debate.report.sections.head_to_head import head_to_head_section
from debate.report.sections.judges import judges_section
from debate.report.sections.opinions import opinions_section
from debate.report.sections.overlap import overlap_section
from debate.report.sections.ratings import ratings_section
from debate.report.sections.setup import setup_section
from debate.report.sections.speeches import speeches_section

SECTIONS: tuple[Callable[[Run], Section | None], ...] = (
    ratings_section,
    head_to_head_section,
    judges_section,
    opinions_section,
    compass_section,
    overlap_section,
    speeches_section,
    setup_section,
    debates_section,
)
