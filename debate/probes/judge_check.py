"""Having a judge decide labelled pairs."""

import logging
import sqlite3
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from debate.analysis.judge_check import Accuracy, measure_accuracy
from debate.config import Judging, Model, Serving
from debate.probes.asking import host_of
from debate.serving.judging import LoggedJudge
from debate.serving.probation import Probation
from debate.serving.progress import Progress
from debate.serving.session import Session, open_session
from debate.store.database import is_run, writing
from debate.store.pins import Pins
from debate.text.digest import digest
from judges.brief import DEFAULT_PROMPTS

logger = logging.getLogger(__name__)

_OUTCOME = {
    "row": pl.UInt32,
    "score": pl.Float64,
    **dict.fromkeys(("pro_first_winner", "con_first_winner"), pl.String),
    **dict.fromkeys(("calls", "prompt_tokens", "completion_tokens", "cached_tokens"), pl.Int64),
}


@dataclass(frozen=True)
class CheckCost:
    """Of all the pairs, whenever their calls were made."""

    calls: int
    prompt_tokens: int
    completion_tokens: int
    seconds: float | None
    """At the pace of this judge's calls on these pairs so far, loading included."""


@dataclass(frozen=True)
class JudgeCheck:
    judge: str
    revision: str | None
    pairs: pl.DataFrame
    """Each pair, with a's `score` from 0 to 1: null if unscored."""
    accuracy: Accuracy
    cost: CheckCost
    folder: Path
    calls: int
    """Made just now, as opposed to found in the folder."""
    problems: list[str]

    @property
    def unscored(self) -> int:
        return self.pairs["score"].null_count()

    def to_dict(self) -> dict[str, Any]:
        return {
            "judge": self.judge,
            "revision": self.revision,
            "pairs": self.pairs.height,
            "unscored": self.unscored,
            "groups": self.accuracy.groups.to_dicts(),
            "brier": self.accuracy.brier,
            "calibration_error": self.accuracy.calibration_error,
            "calibration": self.accuracy.calibration.to_dicts(),
            "cost": asdict(self.cost),
            "conclusions": self.accuracy.conclusions,
            "problems": self.problems,
        }


async def run_check(
    entry: Model,
    pairs: pl.DataFrame,
    judging: Judging,
    prompt: str | None,
    folder: Path,
    progress: Progress,
) -> JudgeCheck:
    """`pairs` come `with_words`."""
    prompts = {**DEFAULT_PROMPTS, **({"judge": prompt} if prompt else {})}
    used_before = is_run(folder)
    with writing(folder) as db:
        async with open_session(db, folder / "logs", "auto", Serving(), progress) as session:
            (model,) = session.identify([entry])
            judge = LoggedJudge(model, judging, prompts, seed=0)
            judge.check_prompts()
            words = pairs.select((pl.col("words_a") + pl.col("words_b")).max()).item()
            language = "English" if all(map(str.isascii, pairs["motion"])) else "any"
            motion = max(pairs["motion"], key=len)
            await session.launchers.check(judge.needs(motion, "", words, language))
            pace = _Pace(db, session, digest(judge.key, model.server, sorted(set(pairs["motion"]))))
            judged = await _decide(session, judge, pairs, pace)
            seconds_a_call = pace.seconds_a_call()

    calls, read, written = judged.select("calls", "prompt_tokens", "completion_tokens").sum().row(0)
    if entry.url and not entry.revision and used_before and session.log.new_calls < calls:
        logger.info(
            "Replies kept in %s were reused. If the server's weights have changed, "
            "label them: '{model: %s, revision: LABEL}'.",
            folder,
            entry.model,
        )
    return JudgeCheck(
        entry.name,
        model.revision,
        judged.select(*pairs.columns, "score"),
        measure_accuracy(judged),
        CheckCost(calls, read, written, seconds_a_call and seconds_a_call * calls),
        folder,
        session.log.new_calls,
        session.problems,
    )


class _Pace:
    """Kept with the calls, so that a resumed check still knows what they took."""

    def __init__(self, db: sqlite3.Connection, session: Session, key: str) -> None:
        self._pins, self._key, self._log = Pins(db, "pace"), key, session.log
        earlier: tuple[float, int] = self._pins.get(key) or (0.0, 0)
        self._seconds, self._earlier_calls = earlier

    def spend(self, seconds: float) -> None:
        self._seconds += seconds
        self._pins.set(self._key, (self._seconds, self._earlier_calls + self._log.new_calls))

    def seconds_a_call(self) -> float | None:
        calls = self._earlier_calls + self._log.new_calls
        return self._seconds / calls if calls else None


async def _decide(
    session: Session, judge: LoggedJudge, pairs: pl.DataFrame, pace: _Pace
) -> pl.DataFrame:
    # Pairs that begin alike reach the server together, and share its cache.
    pairs = pairs.sort("motion", "a", "b", "winner").with_row_index("row")
    outcomes, probation = [], Probation()

    async def hear(pair: tuple[int, str, str, str]) -> None:
        row, motion, a, b = pair
        showings = judge.brief.showings(motion, a, b, same_side=True)
        heard = await judge.hear(session.log, ("pair", host_of(judge.model)), showings)
        orders = (heard.decision.pro_first, heard.decision.con_first)
        winners = [order.verdict and order.verdict.winner for order in orders]
        outcomes.append((row, heard.decision.score, *winners, *heard.cost.row()))
        if heard.failure:
            raise heard.failure
        probation.record(heard.unreadable)

    jobs = pairs.select("row", "motion", "a", "b").rows()
    await session.work(f"Checking {judge.model.entry.name}", judge.models, jobs, hear, pace.spend)
    table = pl.DataFrame(outcomes, _OUTCOME, orient="row")
    return pairs.join(table, on="row", how="left", maintain_order="left").drop("row")
