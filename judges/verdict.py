"""What a judge says, and how two orders become one score."""

import math
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

Winner = Literal["A", "B"]


class Verdict(BaseModel):
    """Which speech won, A being the one shown first, and why."""

    model_config = ConfigDict(extra="forbid")

    winner: Winner
    reasons: str


@dataclass(frozen=True)
class Ruling:
    """The outcome of showing two speeches in one order."""

    verdict: Verdict | None
    """None if the reply could not be read."""
    log_odds: float | None = None
    """For A, if the model gave logprobs."""
    raw: str = ""


@dataclass(frozen=True)
class Decision:
    pro_first: Ruling
    con_first: Ruling

    @property
    def score(self) -> float | None:
        """Pro's score from 0 to 1, or None unless both orders were read.

        A liking for one position adds the same log-odds to A in both orders, so it cancels here.
        In a mean of probabilities it would pull every score towards a half.
        """
        forward, backward = self.pro_first, self.con_first
        if forward.verdict is None or backward.verdict is None:
            return None
        if forward.log_odds is None or backward.log_odds is None:
            return ((forward.verdict.winner == "A") + (backward.verdict.winner == "B")) / 2
        return 1 / (1 + math.exp((backward.log_odds - forward.log_odds) / 2))
