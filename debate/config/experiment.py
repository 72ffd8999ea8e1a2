"""The portable part of a config: what is asked of the models, on any machine."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from debate.config.fields import Name, Section, Source, Text
from debate.errors import suggest

MAX_WORDS = 5_000
MAX_TURNS = 20
DEFAULT_TOLERANCE = 20.0

FORMATS: dict[str, list[dict[str, Any]]] = {
    "essay": [{"name": "opening"}],
    "opening-rebuttal-closing": [
        {"name": "opening"},
        {
            "name": "rebuttal",
            "words": [100, 180],
            "instruction": "Answer your opponent's strongest points, one by one.",
        },
        {
            "name": "closing",
            "words": [60, 120],
            "instruction": "Weigh the main clashes and say why your side has won them.",
        },
    ],
}


def _reasons_from_switch(given: Any) -> Any:
    return {True: "once", False: "none"}[given] if isinstance(given, bool) else given


Reasons = Annotated[Literal["once", "both", "none"], BeforeValidator(_reasons_from_switch)]
PromptName = Literal["speech", "continue", "judge", "reason", "conclude", "normalise"]


class MotionSource(Section):
    source: Source = "builtin"
    count: int | None = Field(None, ge=1)
    split: str = "train"
    column: str | None = None
    revision: str | None = None


class Sampling(Section):
    temperature: float = Field(0.5, ge=0, le=2)
    top_p: float = Field(0.7, gt=0, le=1)


class Turn(Section):
    """Both sides speak once, each having seen all earlier turns."""

    name: Name = "opening"
    words: tuple[int, int] = (150, 250)
    instruction: Text | None = None

    @field_validator("words")
    @classmethod
    def _window(cls, words: tuple[int, int]) -> tuple[int, int]:
        if not 1 <= words[0] < words[1] <= MAX_WORDS:
            raise ValueError(f"give [fewest, most], with 1 <= fewest < most <= {MAX_WORDS}")
        return words


class Judging(Section):
    rubric: Text | None = None
    reasons: Reasons = "once"
    max_tokens: int = Field(160, ge=24, le=32_768)


class Adaptive(Section):
    """When a run that plays in rounds stops. `tolerance` and `width` are in rating points."""

    tolerance: float | None = Field(None, ge=0)
    """Stop once no model can be this much better than one listed above it."""
    width: float | None = Field(None, gt=0)
    """Stop once no rating's interval is wider."""
    debates: int | None = Field(None, ge=2)
    first_round: int = Field(20, ge=5)

    @model_validator(mode="before")
    @classmethod
    def _default_goal(cls, given: Any) -> Any:
        aimless = isinstance(given, dict) and given.get("tolerance") is given.get("width") is None
        return {**given, "tolerance": DEFAULT_TOLERANCE} if aimless else given

    def milestones(self, ceiling: int) -> list[int]:
        """The numbers of motions at which a pair's order is looked at. They double, since each
        round may load every model again."""
        sizes, size = [], self.first_round
        while size * 1.25 <= ceiling:
            sizes.append(size)
            size *= 2
        return [*sizes, ceiling]


class Experiment(Section):
    name: Name = "league"
    seed: int = 0
    motions: MotionSource = MotionSource(count=20)
    opponents: int | Literal["all"] = 2
    format: tuple[Turn, ...] = Field((Turn(),), min_length=1, max_length=MAX_TURNS)
    sampling: Sampling = Sampling()
    judging: Judging = Judging()
    prompts: dict[PromptName, Text] = {}
    language: Name = "English"
    anchor: Name | None = None
    focus: tuple[Name, ...] = ()
    adaptive: Adaptive | None = None

    @property
    def looks(self) -> int:
        """At how many sizes the ratings could end the run. A width does not depend on who leads,
        so stopping on it alone counts as one."""
        if self.adaptive is None or self.adaptive.tolerance is None:
            return 1
        return len(self.adaptive.milestones(self.motions.count or 0))

    @model_validator(mode="before")
    @classmethod
    def _adaptive_switch(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("adaptive") is None:
            return given
        if given["adaptive"] is False:
            return {**given, "adaptive": None}
        goal = {} if given["adaptive"] is True else given["adaptive"]
        if not isinstance(goal, dict | Adaptive):
            raise ValueError("adaptive: give true, false or settings such as {width: 50}")
        # The usual twenty motions would leave no room for a second round.
        return {"motions": {}, **given, "adaptive": goal}

    @field_validator("motions", mode="before")
    @classmethod
    def _bare_source(cls, given: Any) -> Any:
        return {"source": given} if isinstance(given, str) else given

    @field_validator("opponents", mode="before")
    @classmethod
    def _count_or_all(cls, given: Any) -> Any:
        text = str(given).strip().lower()
        if text != "all" and not (text.isdecimal() and 1 <= int(text) <= 1000):
            raise ValueError("give a whole number from 1 to 1000, or 'all'")
        return text

    @field_validator("format", mode="before")
    @classmethod
    def _named_format(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return [given] if isinstance(given, dict) else given
        if given not in FORMATS:
            raise ValueError(f"unknown format {given!r}. {suggest(given, FORMATS)}")
        return FORMATS[given]

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.name.startswith(".") or set(self.name) & set("/\\"):
            raise ValueError("name: it becomes a folder, so no slashes and no leading dot")
        if len({turn.name for turn in self.format}) < len(self.format):
            raise ValueError("format: give each turn a name of its own")
        if self.adaptive and self.focus:
            raise ValueError("focus and adaptive both choose who meets most; keep one of them")
        return self
