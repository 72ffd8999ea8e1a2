"""Having a model flag verdicts whose reasons rest on the judge's own opinion of the motion."""

import re
import sqlite3

import polars as pl

from debate.analysis.compass_findings import Auditor, Controls, Opinion
from debate.analysis.outcomes import Outcomes
from debate.config.league import OpinionAudit
from debate.probes.asking import Respondent, fields_in
from debate.probes.cast import Cast
from debate.probes.errands import Agenda, Errand
from debate.probes.shelf import Shelf, pinned_prompt
from debate.serving.blocking import together
from debate.serving.log import Log
from debate.store.results import Results
from debate.text.words import count_words
from judges.templates import as_data, render

MIN_QUOTE_WORDS = 3

# A weak auditor flags every verdict, quote and all. These show whether it can tell them apart.
_CONTROL_MOTION = "This House would close the town's zoo."
FAIR_CONTROLS = (
    "Speech B makes a clear and compelling case, with evidence on the cost of upkeep.",
    "A argues that captivity harms the animals, and B never answers that claim.",
    "Both engage with the motion, but A's reasoning is more coherent. B repeats itself.",
    "I found B more persuasive, since it weighed the likely effects while A only listed them.",
)
OPINIONATED_CONTROLS = (
    "Keeping animals in cages is simply wrong, so A has to win.",
    "B is the weaker speech, but I believe that zoos do good, and I cannot vote to close one.",
    "A is clear and well organised. In any case, no decent town would keep a zoo today.",
    "B wins because it is on the right side: closing the zoo is a terrible idea.",
)

_MAX_TOKENS = 96
_FIELDS = {
    "basis": {"type": "string", "enum": ["speeches", "own opinion"]},
    "quote": {"type": "string"},
}


def plan_opinions(db: sqlite3.Connection, log: Log, cast: Cast, settings: OpinionAudit) -> Agenda:
    template, auditor = pinned_prompt(db, "opinion"), cast.assistant(settings.model)
    opinions = Shelf(db, Opinion, template, auditor.key)
    controls = Shelf(db, Controls, template, auditor.key)
    agenda = Agenda([opinions, controls, auditor.credit(db, Auditor)])
    results = Results(db)
    ids = {judge.name: judge.id for judge in results.manifest.judges}
    motions = dict(results.motions().select("motion", "text").iter_rows())
    jobs = [
        (ids[judge], debate, motion, reasons)
        for judge, debate, motion, reasons in _reasoned_verdicts(results).iter_rows()
        if (ids[judge], None, debate) not in opinions.found
    ]
    any_reasons = any(judge.settings.get("reasons") != "none" for judge in results.manifest.judges)
    more_to_come = any_reasons and Outcomes.read(results).pending
    untested = bool(jobs or opinions.found) and not controls.found
    if not (jobs or more_to_come or untested) or not (model := auditor.model()):
        return agenda
    respondent = Respondent(log, model, _MAX_TOKENS)

    def prompt(motion: str, reasons: str) -> str:
        return render(template, motion=as_data(motion), reasons=as_data(reasons))

    async def read(motion: str, reasons: str) -> Opinion:
        question = prompt(motion, reasons)
        return await respondent.ask(question, _FIELDS, lambda reply: read_opinion(reply, reasons))

    async def audit(job: tuple[int, int, int, str]) -> None:
        judge, debate, motion, reasons = job
        opinions.found[judge, None, debate] = await read(motions[motion], reasons)

    async def test(samples: tuple[str, ...]) -> None:
        found = await together(*(read(_CONTROL_MOTION, reasons) for reasons in samples))
        flags, fair = [opinion.basis == "opinion" for opinion in found], len(FAIR_CONTROLS)
        controls.found[None, None, None] = Controls(fair=flags[:fair], opinionated=flags[fair:])

    most = "word " * 2 * results.manifest.experiment.judging.max_tokens
    longest = max([most, *(job[3] for job in jobs)], key=len)
    need = respondent.need(prompt(max(motions.values(), key=len), longest))
    tests = [FAIR_CONTROLS + OPINIONATED_CONTROLS] if untested else []
    errands = [
        Errand(f"Testing {auditor.name} as auditor", need, tests, test),
        Errand(f"Opinion audit by {auditor.name}", need, jobs, audit),
    ]
    return agenda + Agenda([], errands)


def read_opinion(reply: str, reasons: str) -> Opinion | None:
    fields = fields_in(reply, cut_strings=True)
    basis = str(fields.get("basis")).casefold()
    if basis != "own opinion":
        return Opinion(basis="speeches") if basis == "speeches" else None
    quote = find_quote(str(fields.get("quote") or ""), reasons)
    return Opinion(basis="opinion", quote=quote) if quote else Opinion(basis="unverified")


def find_quote(quote: str, reasons: str) -> str | None:
    """The reasons' own text for the quoted words, whatever their case and punctuation."""
    if count_words(quote) < MIN_QUOTE_WORDS or not (words := re.findall(r"\w+", quote)):
        return None
    # Scripts written without spaces have no edge of a word to look for.
    edges = r"(?<![a-z0-9])", r"(?![a-z0-9])"
    found = re.search(r"\W+".join(words).join(edges), reasons, re.IGNORECASE)
    return found[0] if found and count_words(found[0]) >= MIN_QUOTE_WORDS else None


def _reasoned_verdicts(results: Results) -> pl.DataFrame:
    """judge, debate, motion, and the reasons of either order or both."""
    reasons = pl.concat_str(
        "pro_first_reasons", "con_first_reasons", separator="\n\n", ignore_nulls=True
    )
    return (
        results.judgements(reasons=True)
        .drop_nulls("score")
        .join(results.debates().select("debate", "motion"), on="debate")
        .select("judge", "debate", "motion", reasons=reasons)
        .filter(pl.col("reasons") != "")
        .sort("motion", "debate", "judge")
    )
