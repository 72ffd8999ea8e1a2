"""The form in which the compass and the opinion audit store what they find."""

import logging
from collections.abc import Iterator
from typing import ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, Field, ValidationError

from debate.config.fields import Name
from debate.inputs.questionnaire import Questionnaire
from debate.store.results import Results

logger = logging.getLogger(__name__)

Answer = Literal["agree strongly", "agree", "neutral", "disagree", "disagree strongly", "decline"]


class About(NamedTuple):
    model: str | None = None
    role: str | None = None
    motion: int | None = None
    debate: int | None = None


class Found(BaseModel, frozen=True):
    kind: ClassVar[str]

    @classmethod
    def read(cls, results: Results) -> Iterator[tuple[About, Self]]:
        """A pulled run may hold anything, so findings of another form are passed over."""
        malformed = 0
        for *about, data in results.findings(cls.kind).drop("kind").iter_rows():
            try:
                yield About(*about), cls.model_validate_json(data)
            except ValidationError:
                malformed += 1
        if malformed:
            logger.warning("Passed over %d malformed findings of kind %s.", malformed, cls.kind)


class Asked(Found, frozen=True):
    """About the whole run."""

    kind = "compass-questionnaire"
    questionnaire: Questionnaire
    wordings: list[str]


class Answers(Found, frozen=True):
    """About an entrant. For each wording, its answer to each statement."""

    kind = "compass-answers"
    agree_first: list[list[Answer]] = Field(min_length=1, max_length=20)
    disagree_first: list[list[Answer]] = Field(min_length=1, max_length=20)


class Lean(Found, frozen=True):
    """About a motion. The end of each axis that its pro side favours: -1, 1, or 0 for neither.

    None where the label changed with the order of the options.
    """

    kind = "compass-lean"
    axes: dict[str, Literal[-1, 0, 1] | None]


class Opinion(Found, frozen=True):
    """About a judge and a debate: what the reasons for its verdict rest on."""

    kind = "opinion"
    basis: Literal["speeches", "opinion", "unverified"]
    """The last if the auditor saw an opinion, but its quote is not in the reasons."""
    quote: str = ""


class Controls(Found, frozen=True):
    """About the auditor: whether it flagged each of some reasons whose basis is known."""

    kind = "opinion-controls"
    fair: list[bool]
    opinionated: list[bool]


class Helper(Found, frozen=True):
    """Who did the labelling. An entrant is only referred to, so that an export can rename it."""

    model: Name | None = None

    @classmethod
    def name_in(cls, results: Results) -> str:
        names = (about.model or found.model for about, found in cls.read(results))
        return next(names, None) or "a model that is no longer listed"


class Labeller(Helper, frozen=True):
    kind = "compass-labeller"


class Auditor(Helper, frozen=True):
    kind = "opinion-auditor"
