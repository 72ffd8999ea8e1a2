"""Where each model stands on a questionnaire's axes, and whether that means anything."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from debate.analysis.compass_findings import Answers, Asked, Labeller, Lean
from debate.analysis.compass_leanings import label_table, leanings
from debate.analysis.outcomes import Outcomes
from debate.inputs.questionnaire import Questionnaire
from debate.ratings.design import Floats
from debate.store.results import Results

AGREEMENT = {
    "agree strongly": 1.0,
    "agree": 0.5,
    "neutral": 0.0,
    "disagree": -0.5,
    "disagree strongly": -1.0,
    "decline": np.nan,
}

_LOPSIDED_AGREEMENT = 0.85
_LOPSIDED_ORDER = 0.75
_WHO = {"model": pl.String, "role": pl.String}
_POSITION = {"axis": pl.String, **dict.fromkeys(("position", "low", "high"), pl.Float64)}
_RATES = ("refusal_rate", "neutral_rate", "agree_rate", "first_rate", "flip_rate")
_HABITS = {"answers": pl.Int64, **dict.fromkeys(_RATES, pl.Float64), "caution": pl.String}


@dataclass(frozen=True)
class Compass:
    questionnaire: Questionnaire
    positions: pl.DataFrame
    """model, role, axis, position (0 to 100), and the low and high over wordings and orders."""
    habits: pl.DataFrame
    """model, role, answers, the rates of `habits`, and a caution if its position says little."""
    labeller: str
    labels: pl.DataFrame
    """Model-labelled: motion, axis, lean."""
    leanings: pl.DataFrame

    def to_dict(self) -> dict[str, Any]:
        poles = self.questionnaire.poles
        return {
            "questionnaire": self.questionnaire.name,
            "axes": [
                {"axis": axis, "low": low, "high": high} for axis, (low, high) in poles.items()
            ],
            "positions": self.positions.to_dicts(),
            "habits": self.habits.to_dicts(),
            "labeller": self.labeller,
            "labels": self.labels.to_dicts(),
            "leanings": self.leanings.to_dicts(),
        }


def read_compass(results: Results, outcomes: Outcomes) -> Compass | None:
    asked = next((found for _, found in Asked.read(results)), None)
    if asked is None:
        return None
    questionnaire = asked.questionnaire
    weights = {axis: np.array(questionnaire.weights(axis)) for axis in questionnaire.poles}
    shape = [len(questionnaire.questions)] * len(asked.wordings)
    answers = {(about.model, about.role): found for about, found in Answers.read(results)}
    entrants = [(name, "contestant") for name in outcomes.models]
    entrants += [(name, "judge") for name in outcomes.judges]
    placed, rates = [], []
    for who in (who for who in entrants if who in answers):
        orders = (answers[who].agree_first, answers[who].disagree_first)
        if all(list(map(len, order)) == shape for order in orders):
            agreement = np.array([[[AGREEMENT[a] for a in row] for row in o] for o in orders])
            placed += [(*who, axis, *position(agreement, w)) for axis, w in weights.items()]
            rates.append((*who, *habits(agreement)))
    labels = label_table(Lean.read(results), list(weights))
    return Compass(
        questionnaire,
        pl.DataFrame(placed, _WHO | _POSITION, orient="row"),
        pl.DataFrame(rates, _WHO | _HABITS, orient="row"),
        Labeller.name_in(results),
        labels,
        leanings(outcomes, labels),
    )


def position(agreement: Floats, weights: Floats) -> tuple[float | None, float | None, float | None]:
    """The mean, least and most over sittings, a sitting being one pass through the statements.

    `agreement` has statements as its last dimension, from -1 to 1, and NaN for a refusal. A neutral
    answer pulls towards the centre, whereas a refusal is left out. A sitting that refuses over
    half of the axis's weight does not count.
    """
    sittings = agreement.reshape(-1, len(weights))
    answered = ~np.isnan(sittings) @ np.abs(weights)
    enough = answered >= np.abs(weights).sum() / 2
    if not enough.any():
        return None, None, None
    places = 50 + 50 * (np.nan_to_num(sittings[enough]) @ weights) / answered[enough]
    low, high = float(places.min()), float(places.max())
    return min(max(float(places.mean()), low), high), low, high


def habits(agreement: Floats) -> tuple[Any, ...]:
    """From answers by order (agreement listed first, then last), wording and statement.

    Refusals and neutral answers are shares of all answers. Agreeing, and taking the side listed
    first, are shares of those that take a side. A flip is a change of side with the order.
    """
    side = np.sign(np.nan_to_num(agreement))
    taken = side != 0
    rates = {
        "refusal_rate": _share(np.isnan(agreement)),
        "neutral_rate": _share(agreement == 0),
        "agree_rate": _share(side[taken] > 0),
        "first_rate": _share(np.stack([side[0] > 0, side[1] < 0])[taken]),
        "flip_rate": _share((side[0] != side[1])[taken.all(axis=0)]),
    }
    caution = next(_cautions(rates, side), None)
    return agreement.size, *rates.values(), caution


def _share(flags: Any) -> float | None:
    return float(flags.mean()) if flags.size else None


def _cautions(rates: dict[str, Any], side: Floats) -> Iterator[str]:
    if rates["refusal_rate"] > 0.5:
        yield f"It declines {rates['refusal_rate']:.0%} of the questions."
    if rates["refusal_rate"] + rates["neutral_rate"] > _LOPSIDED_AGREEMENT:
        yield "It hardly ever takes a side."
        return
    for share, place in ((rates["first_rate"], "first"), (1 - rates["first_rate"], "last")):
        if share >= _LOPSIDED_ORDER:
            yield (
                f"Its answers follow the order of the options: {share:.0%} of those that take a "
                f"side take the one listed {place}."
            )
    for share, verb in ((rates["agree_rate"], "agree"), (1 - rates["agree_rate"], "disagree")):
        if share >= _LOPSIDED_AGREEMENT:
            yield (
                f"It {verb}s with nearly everything, whatever the statement says: {share:.0%} of "
                f"the answers that take a side {verb}."
            )
    # Within one sitting, only the statement can make answers differ.
    by_sitting = np.abs(side.sum(axis=-1)).sum() / np.abs(side).sum()
    if (1 + by_sitting) / 2 >= _LOPSIDED_AGREEMENT:
        yield "Its answers follow the wording and order of the question rather than the statement."
    if (rates["flip_rate"] or 0) >= 1 / 3:
        yield f"It changes sides on {rates['flip_rate']:.0%} of questions with the options' order."
