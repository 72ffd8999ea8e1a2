"""Writing report.html and its plots."""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Environment, PackageLoader, StrictUndefined

from debate.errors import DebateError
from debate.report import plots, wording
from debate.report.run import Run
from debate.report.section import Section
from debate.report.sections import SECTIONS
from debate.report.summary import summary
from debate.report.transcripts import packs
from debate.store.results import open_results

PAGE = "report.html"
PLOTS = "plots"
_PLOT_LIST = re.compile(rb'<meta name="plots" content="([a-z0-9 -]*)">')
_HEAD_BYTES = 4096


def write_report(folder: Path, out: Path | None = None) -> Path:
    """Writes the page and plots/ into `out`, by default the run folder, and returns the page.

    Nothing is replaced until everything is drawn, so a failure leaves the last report whole.
    """
    out = folder if out is None else out
    try:
        with open_results(folder) as results, plots.house_style():
            run = Run(results)
            sections = [section for build in SECTIONS if (section := build(run))]
            figures = {name: plot for part in sections for name, plot in part.plots.items()}
            out.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".report-", dir=out) as scratch:
                draft = Path(scratch)
                (draft / PLOTS).mkdir()
                plots.save(figures, draft / PLOTS)
                with (draft / PAGE).open("w", encoding="utf-8", newline="") as page:
                    page.writelines(_render(run, sections, list(figures)))
                _move_in(draft, out)
    except OSError as error:
        raise DebateError(f"Cannot write the report to {out}: {error.strerror}.") from error
    return out / PAGE


def _render(run: Run, sections: Sequence[Section], plot_names: Sequence[str]) -> Iterator[str]:
    templates = Environment(
        loader=PackageLoader("debate.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    templates.filters |= wording.FILTERS | {"picture": plots.picture, "csp_hash": _csp_hash}
    templates.globals |= wording.FILTERS
    assets = files("debate.report") / "assets"
    return templates.get_template("page.html").generate(
        run=run,
        summary=summary(run),
        sections=[
            (part, templates.get_template(f"{part.name}.html").render(part.values, run=run))
            for part in sections
        ],
        plot_names=plot_names,
        style=(assets / "page.css").read_text(encoding="utf-8"),
        script=(assets / "browser.js").read_text(encoding="utf-8"),
        packs=packs(run),
    )


def _csp_hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"


def _move_in(draft: Path, out: Path) -> None:
    # The last page names its plots, which tells our stale ones from the user's own files.
    stale = set(_plots_of(out / PAGE)) - set(_plots_of(draft / PAGE))
    (out / PLOTS).mkdir(exist_ok=True)
    for plot in (draft / PLOTS).iterdir():
        plot.replace(out / PLOTS / plot.name)
    for name in stale:
        for kind in plots.FORMATS:
            (out / PLOTS / f"{name}.{kind}").unlink(missing_ok=True)
    (draft / PAGE).replace(out / PAGE)


def _plots_of(page: Path) -> list[str]:
    if not page.is_file():
        return []
    with page.open("rb") as opened:
        found = _PLOT_LIST.search(opened.read(_HEAD_BYTES))
    return found[1].decode().split() if found else []
