"""Run folders with the awkward contents that a report has to cope with."""

import polars as pl

from debate.config.experiment import Experiment
from debate.store.restore import restore_run
from tests.synthetic import simulate

MARKUP = (
    '</script></style><!-- <script>window.ran = 1</script><img src=x onerror="window.ran = 1">'
    " {{ 7 * 7 }} &amp; \u2028 ]]>"
)
NAMES = [
    '<img src=x onerror="window.ran = 1">',
    r"$\frac{cheap}$ & 'dear' $5. Or more",
    "通义千问-七十二B",
    "long" * 24 + "1" + "name" * 25,
    "long" * 24 + "2" + "name" * 25,
]
JUDGES = ["</select><script>window.ran = 1</script>", "$x^$ {0} %s 裁判"]
PRIVATE = ["http://10.1.2.3:8000/v1", "/srv/private/motions"]


def save(folder, manifest, tables):
    restore_run(folder, manifest, tables)
    return folder


def with_experiment(manifest, **changes):
    experiment = Experiment.model_validate(manifest.experiment.model_dump() | changes)
    return manifest.model_copy(update={"experiment": experiment})


def hostile_run(folder):
    """Markup in every text, awkward names, and private places in what is not for the page."""
    run = simulate(models=5, motions=6, judges=2, text=True, unscored=0.05)
    manifest, tables = run.manifest, run.tables
    entrants = manifest.contestants + manifest.judges
    names = dict(zip((entrant.name for entrant in entrants), NAMES + JUDGES, strict=True))
    marked = {"model": MARKUP, "revision": MARKUP, "settings": {"technique": MARKUP}}
    renamed = tuple(e.model_copy(update={"name": names[e.name], **marked}) for e in entrants)
    manifest = with_experiment(
        manifest.model_copy(update={"contestants": renamed[:5], "judges": renamed[5:]}),
        name="<b>league",
        motions={"source": f"{PRIVATE[1]}/mine.csv"},
        format=[{"name": "<i>opening", "instruction": MARKUP}],
        judging={"rubric": MARKUP},
        prompts={"speech": MARKUP},
        language="<u>English",
        anchor=NAMES[0],
    )
    for key, table in tables.items():
        tables[key] = table.with_columns(
            pl.col("^(model|pro|con|judge)$").replace(names),
            pl.col("^(text|info|.*_reasons)$") + " " + MARKUP,
            pl.col("^error$") + " " + " ".join(PRIVATE),
        )
    return save(folder, manifest, tables)


def three_turn_run(folder):
    """Later speeches read "SIDE turn N of debate D"."""
    run = simulate(models=2, motions=5, text=True)
    tables = run.tables
    openings = tables["turns"].drop("turn").join(tables["speeches"].drop("side"), on="speech")
    later = pl.concat(openings.with_columns(turn=pl.lit(turn, pl.Int64)) for turn in (1, 2))
    later = later.with_columns(
        speech=1000 + pl.int_range(pl.len()),
        text=pl.format("{} turn {} of debate {}", "side", "turn", "debate"),
    )
    for key in ("speeches", "turns"):
        tables[key] = pl.concat([tables[key], later.select(tables[key].columns)])
    return save(folder, with_experiment(run.manifest, format="opening-rebuttal-closing"), tables)


def split_run(folder):
    """Models 0 and 1 never meet 2 and 3, and model 4 meets nobody."""
    run = simulate(models=5, motions=12, opponents=5, judges=2)
    tables = run.tables
    pro, con = (pl.col(side).str.slice(-1).cast(int) // 2 for side in ("pro", "con"))
    tables["debates"] = tables["debates"].filter(pro == con)
    return save(folder, run.manifest, tables)
