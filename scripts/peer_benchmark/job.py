"""The tournament as plain data, so that the other arms have our pairings, prompts and limits."""

from pathlib import Path
from typing import Any

from debate.config import Config, Model
from debate.errors import DebateError
from debate.serving.session import open_session
from debate.serving.tokens import ample_tokens
from debate.store.database import rehearsing
from debate.store.results import Results
from debate.store.transcripts import SIDES
from debate.tournament.plan import plan_tournament
from debate.tournament.speaker import MAX_CONTINUATIONS
from judges.templates import render
from judges.verdict import Verdict

_BLANKS = {"pro": "PRO-SPEECH", "con": "CON-SPEECH"}


async def describe_job(config: Config) -> dict[str, Any]:
    with rehearsing(None) as db:
        async with open_session(db, Path(), "auto", config.serving, replay_only=True) as session:
            plan = plan_tournament(db, session, config, (), smoke=False)
        motions, debates = plan.schedule.motions(), Results(db).debates()
    speakers = {contestant.entrant.name: contestant.speaker for contestant in plan.contestants}
    if debates.height > len(motions) * len(speakers) * config.opponents:
        raise DebateError(
            "With so few motions each speech would meet more opponents than usual, which would "
            "flatter our time per debate. Raise --motions."
        )
    prompts, words = plan.experiment.prompts, config.format[0].words

    def side(name: str, motion: int, side: str) -> dict[str, str]:
        stance = "for" if side == "pro" else "against"
        return {
            "contestant": name,
            "prompt": speakers[name].prompt(*motions[motion], side, 0, []),
            "go_on": render(
                prompts["continue"], side=stance, words="WORDS", language="English", again=False
            ),
            "blank": _BLANKS[side],
        }

    def orders(motion: str, info: str) -> list[str]:
        showings = plan.panel[0].judge.brief.showings(motion, *_BLANKS.values(), info=info)
        return [showing.prompt for showing in showings]

    return {
        "contestants": {
            name: _served(s.model.entry, ample_tokens(words[1]), **s.sampling.model_dump())
            for name, s in speakers.items()
        },
        "judge": _served(config.judges[0], config.judging.max_tokens, temperature=0),
        "debates": [
            {
                "sides": [side(row[name], row["motion"], name) for name in SIDES],
                "orders": orders(*motions[row["motion"]]),
            }
            for row in debates.sort("debate").iter_rows(named=True)
        ],
        "words": words,
        "continuations": MAX_CONTINUATIONS,
        "schema": {k: v for k, v in Verdict.model_json_schema().items() if k != "description"},
        "normalise": render(prompts["normalise"], ruling="RULING"),
    }


def _served(entry: Model, max_tokens: int, **sampling: float) -> dict[str, Any]:
    settings = {"max_tokens": max_tokens, **sampling}
    return {"model": entry.model, "url": entry.urls[0], "settings": settings}
