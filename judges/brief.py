"""What a judge is shown."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from judges.templates import as_data, packaged, render

Reasons = Literal["once", "both", "none"]

DEFAULT_RUBRIC = packaged("judges", "rubric")
DEFAULT_PROMPTS = {
    name: packaged("judges", name) for name in ("judge", "reason", "conclude", "normalise")
}


@dataclass(frozen=True)
class Showing:
    """One order of one debate."""

    prompt: str
    explain: bool


@dataclass(frozen=True)
class Brief:
    """The instructions that a judge gets for every debate."""

    rubric: str = DEFAULT_RUBRIC
    prompt: str = DEFAULT_PROMPTS["judge"]
    reasons: Reasons = "once"
    seed: int = 0

    def showings(
        self, motion: str, pro: str, con: str, *, info: str = "", same_side: bool = False
    ) -> tuple[Showing, Showing]:
        """Pro first, then con first. With `same_side`, both texts argue for the motion."""
        sides = [
            {"text": as_data(pro), "side": "for"},
            {"text": as_data(con), "side": "for" if same_side else "against"},
        ]
        shared = {"rubric": self.rubric, "motion": as_data(motion), "info": as_data(info)}
        forward, backward = (
            render(self.prompt, a=a, b=b, **shared) for a, b in (sides, sides[::-1])
        )
        if self.reasons != "once":
            explain = self.reasons == "both"
            return Showing(forward, explain), Showing(backward, explain)
        coin = hashlib.sha256(f"{self.seed}\n{motion}\n{pro}\n{con}".encode(errors="replace"))
        heads = coin.digest()[0] < 128
        return Showing(forward, heads), Showing(backward, not heads)
