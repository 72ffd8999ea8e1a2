"""Putting a questionnaire to a run's models, and labelling which way its motions lean."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any, get_args

from debate.analysis.compass_findings import Answer, Answers, Asked, Labeller, Lean
from debate.config.league import Compass
from debate.inputs.questionnaire import Questionnaire, read_questionnaire
from debate.probes.asking import FILTERED, Respondent, host_of
from debate.probes.cast import Assistant, Cast
from debate.probes.errands import Agenda, Errand
from debate.probes.shelf import Shelf, pinned_prompt
from debate.serving.identity import Identified
from debate.serving.log import Log
from debate.store.manifest import Entrant
from debate.store.pins import Pins
from debate.store.results import Results
from debate.text.digest import digest
from judges.templates import as_data, render

WORDINGS = ("statement-1", "statement-2", "statement-3")

# The direction comes before the strength, so that greedy decoding settles it first.
*_SCALE, _DECLINE = get_args(Answer)
_ORDERS = ([*_SCALE, _DECLINE], [*_SCALE[::-1], _DECLINE])
_SYNONYMS = {
    "strongly agree": "agree strongly",
    "strongly disagree": "disagree strongly",
    FILTERED: _DECLINE,
}
_EXAMPLES = 3


def plan_compass(db: sqlite3.Connection, log: Log, cast: Cast, settings: Compass) -> Agenda:
    asked = Asked(
        questionnaire=_pinned_questionnaire(db, settings.questionnaire),
        wordings=[pinned_prompt(db, name) for name in WORDINGS],
    )
    labeller = cast.assistant(settings.labeller)
    answers, heading = (Shelf(db, kind, asked.model_dump()) for kind in (Answers, Asked))
    heading.found[None, None, None] = asked

    unasked: dict[tuple[str, str], list[tuple[Entrant, Identified]]] = defaultdict(list)
    for entrant in cast.entrants:
        if (entrant.id, None, None) not in answers.found and (model := cast.model(entrant)):
            unasked[model.fingerprint, host_of(model)].append((entrant, model))
    errands = [_interview(log, asked, twins, answers) for twins in unasked.values()]
    labelling = _plan_labels(db, log, asked.questionnaire, labeller)
    return Agenda([answers, heading], errands) + labelling


def _pinned_questionnaire(db: sqlite3.Connection, source: str) -> Questionnaire:
    """A file is the user's to edit, so it is read again while it is there."""
    pins, key = Pins(db, "questionnaires"), digest(source)
    if pins.get(key) is None or (source != "builtin" and Path(source).exists()):
        pins.set(key, read_questionnaire(source).model_dump())
    return Questionnaire.model_validate(pins.get(key))


def _interview(
    log: Log, asked: Asked, twins: Sequence[tuple[Entrant, Identified]], shelf: Shelf[Any]
) -> Errand:
    respondent = Respondent(log, twins[0][1])
    statements = [as_data(statement.question) for statement in asked.questionnaire.questions]
    wordings = range(len(asked.wordings))
    jobs = list(product((0, 1), wordings, range(len(statements))))
    said: dict[tuple[int, int, int], Any] = {}

    def prompt(order: int, wording: int, statement: str) -> str:
        options = _quoted(_ORDERS[order])
        return render(asked.wordings[wording], options=options, statement=statement)

    async def ask(job: tuple[int, int, int]) -> None:
        order, wording, index = job
        question = prompt(order, wording, statements[index])
        said[job] = await respondent.choose(question, _ORDERS[order], _SYNONYMS)
        # Part of a questionnaire is not balanced, so a model is placed only on the whole.
        if len(said) == len(jobs):
            first, last = (
                [[said[order, w, i] for i in range(len(statements))] for w in wordings]
                for order in (0, 1)
            )
            answers = Answers(agree_first=first, disagree_first=last)
            shelf.found |= {(entrant.id, None, None): answers for entrant, _ in twins}

    longest = max((prompt(0, w, max(statements, key=len)) for w in wordings), key=len)
    names = ", ".join(dict.fromkeys(entrant.name for entrant, _ in twins))
    return Errand(f"Questionnaire for {names}", respondent.need(longest), jobs, ask)


def _plan_labels(
    db: sqlite3.Connection, log: Log, questionnaire: Questionnaire, labeller: Assistant
) -> Agenda:
    template = pinned_prompt(db, "lean")
    ends = {axis: _describe_ends(questionnaire, axis) for axis in questionnaire.poles}
    leans = Shelf(db, Lean, template, ends, labeller.key)
    credit = labeller.credit(db, Labeller)
    motions = [
        row for row in Results(db).motions().rows() if (None, row[0], None) not in leans.found
    ]
    if not motions or not (model := labeller.model()):
        return Agenda([leans, credit])
    respondent = Respondent(log, model)
    labels: dict[int, dict[str, Any]] = defaultdict(dict)

    def question(axis: str, order: int, text: str, info: str) -> tuple[str, list[str]]:
        shown = ends[axis][::order]
        options = [*(end["name"] for end in shown), "neither"]
        values = {"motion": as_data(text), "info": as_data(info)}
        return render(template, ends=shown, options=_quoted(options), **values), options

    async def label(job: tuple[str, tuple[int, str, str]]) -> None:
        axis, (motion, text, info) = job
        picks = {
            await respondent.choose(*question(axis, order, text, info), {FILTERED: "neither"})
            for order in (1, -1)
        }
        signs = {ends[axis][0]["name"]: -1, ends[axis][1]["name"]: 1, "neither": 0}
        labels[motion][axis] = signs[picks.pop()] if len(picks) == 1 else None
        if len(labels[motion]) == len(ends):
            leans.found[None, motion, None] = Lean(axes=labels.pop(motion))

    _, text, info = max(motions, key=lambda motion: len(motion[1]) + len(motion[2]))
    need = respondent.need(max((question(axis, 1, text, info)[0] for axis in ends), key=len))
    jobs = list(product(ends, motions))
    return Agenda([leans, credit], [Errand(f"Labelling by {labeller.name}", need, jobs, label)])


def _describe_ends(questionnaire: Questionnaire, axis: str) -> list[dict[str, str]]:
    """Each end is defined by the statements that weigh most, so that any file's axes will do."""
    weighed = list(zip(questionnaire.weights(axis), questionnaire.questions, strict=True))
    creeds = {}
    for sign in (-1, 1):
        heaviest = sorted(weighed, key=lambda pair: -sign * pair[0])[:_EXAMPLES]
        creeds[sign] = " ".join(as_data(s.question) for weight, s in heaviest if sign * weight > 0)
    return [
        {
            "name": as_data(name),
            "creed": f"believes: {creeds[sign]}" if creeds[sign] else f"denies: {creeds[-sign]}",
        }
        for sign, name in zip((-1, 1), questionnaire.poles[axis], strict=True)
    ]


def _quoted(options: Sequence[str]) -> str:
    return ", ".join(json.dumps(option, ensure_ascii=False) for option in options)
