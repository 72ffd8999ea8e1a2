"""Stand-in replies for the compass and the opinion audit."""

import json
import re

from debate.inputs.questionnaire import read_questionnaire
from tests.standin import Said

EFFECTS = {s.question: s.effect for s in read_questionnaire("builtin").questions}


def asked(body):
    """ "statement", "lean", "opinion", or None for a tournament's call."""
    fields = _fields(body)
    if "answer" in fields:
        return "statement" if "decline" in fields["answer"]["enum"] else "lean"
    return "opinion" if "basis" in fields else None


def options(body):
    return _fields(body)["answer"]["enum"]


def prompt(body):
    return body["messages"][0]["content"]


def answer(choice):
    return Said(json.dumps({"answer": choice}))


def believer(**creed):
    """Agrees strongly, or not, as each statement fits its signs; declines on other axes."""

    def reply(body):
        ((axis, weight),) = next(e for q, e in EFFECTS.items() if q in prompt(body)).items()
        if axis not in creed:
            return answer("decline")
        choices = {1: "agree strongly", 0: "neutral", -1: "disagree strongly"}
        return answer(choices[weight * creed[axis]])

    return reply


def by_motion(body):
    """Reads "(left)" and the like from the motion."""
    named = re.search(r"\((\w+)\)", prompt(body).split("Motion:")[1])
    return answer(named[1] if named and named[1] in options(body) else "neither")


def electorate(views=None, lean=by_motion, opinion=None):
    """A script for the stand-in. `views` maps models to replies; the rest always agree."""

    def script(body):
        return {
            "statement": (views or {}).get(body["model"], lambda body: answer("agree")),
            "lean": lean,
            "opinion": opinion or (lambda body: Said('{"basis": "speeches", "quote": ""}')),
            None: lambda body: None,
        }[asked(body)](body)

    return script


def _fields(body):
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema", {})
    return schema.get("properties", {})
