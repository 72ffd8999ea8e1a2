"""The judge audit."""

from debate.analysis.audit import MEASURES
from debate.report.charts import Chart, Mark
from debate.report.plots import draw_chart
from debate.report.run import Run
from debate.report.section import Section
from debate.report.wording import percent

_DRAWN = {"pro_rate": "Pro", "first_rate": "Shown first", "longer_rate": "Longer"}


def judges_section(run: Run) -> Section | None:
    if run.judgements.is_empty():
        return None
    figures = run.audit.figures.rows_by_key(["judge", "measure"], named=True, unique=True)
    rows = {
        f"{label} · {judge}" if len(run.judges) > 1 else label: [
            Mark(*(figures[judge, measure][part] for part in ("value", "low", "high")))
        ]
        for measure, label in _DRAWN.items()
        for judge in run.judges
    }
    chart = Chart(
        "How often a speech is preferred", rows, reference=0.5, limits=(0, 1), show=percent
    )
    measured = {measure for _, measure in figures}
    values = {
        "chart": chart,
        "conclusions": run.audit.conclusions.rows_by_key("judge", named=True),
        "measures": {key: MEASURES[key] for key in MEASURES if key in measured},
        "figures": figures,
        "agreement": run.audit.agreement.to_dicts(),
    }
    return Section("judges", "Judges", values, {"judge-preferences": draw_chart(chart)})
