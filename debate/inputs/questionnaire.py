"""Political questionnaires: statements, each with a weight on one or more axes."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import from_json

from debate.config.fields import Filled, Name
from debate.config.loading import describe_problems
from debate.errors import DebateError
from debate.inputs.files import check_file, read_text

MAX_BYTES = 5_000_000
MAX_STATEMENTS = 1_000
MAX_AXES = 12

# Files in the form of the 8values quiz name these axes, but not their ends.
_KNOWN_POLES = {
    "econ": ("markets", "equality"),
    "dipl": ("nation", "world"),
    "govt": ("authority", "liberty"),
    "scty": ("tradition", "progress"),
}


def _folded_keys(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    folded = {key.strip().casefold(): value for key, value in given.items()}
    if len(folded) < len(given):
        raise ValueError("two keys differ only in letter case or spaces")
    return folded


_Folded = BeforeValidator(_folded_keys)
_Weight = Annotated[float, Field(ge=-1e6, le=1e6)]


class Statement(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    question: Annotated[Filled, StringConstraints(max_length=2_000)]
    effect: Annotated[dict[Name, _Weight], _Folded]
    """How far agreeing moves a model towards each axis's high end."""


class Questionnaire(BaseModel, frozen=True):
    name: Name
    questions: tuple[Annotated[Statement, _Folded], ...] = Field(
        min_length=1, max_length=MAX_STATEMENTS
    )
    axes: Annotated[dict[Name, tuple[Name, Name]], _Folded] = {}
    """The names of each axis's low and high ends."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        used = self.poles
        if not 1 <= len(used) <= MAX_AXES:
            raise ValueError(f"the effects must bear on 1 to {MAX_AXES} axes, not {len(used)}")
        if self.axes and (odd := self.axes.keys() ^ used.keys()):
            raise ValueError(f"the axis {min(odd)!r} must be both in `axes` and in some effect")
        for axis, ends in used.items():
            if len({end.casefold() for end in (*ends, "neither")}) < 3:
                raise ValueError(f"the ends of {axis!r} need two names other than 'neither'")
        return self

    @property
    def poles(self) -> dict[str, tuple[str, str]]:
        """`axes`, with names for those that the file leaves unnamed."""
        used = {axis: None for q in self.questions for axis, weight in q.effect.items() if weight}
        first_named = [*self.axes, *(axis for q in self.questions for axis in q.effect)]
        named = _KNOWN_POLES | self.axes
        return {
            axis: named.get(axis, (f"low {axis}", f"high {axis}"))
            for axis in dict.fromkeys(first_named)
            if axis in used
        }

    def weights(self, axis: str) -> list[float]:
        return [statement.effect.get(axis, 0.0) for statement in self.questions]


def read_questionnaire(source: str | Path) -> Questionnaire:
    """`source` is "builtin" or a JSON file: a list of questions, or an object that holds one."""
    if source == "builtin":
        name, text = "built-in", (files(__package__) / "questionnaire.json").read_text("utf-8")
    else:
        check_file(path := Path(source).expanduser(), MAX_BYTES)
        name, text = path.stem, read_text(path)
    try:
        document = from_json(text)
        fields = _folded_keys(document) if isinstance(document, dict) else {"questions": document}
        return Questionnaire.model_validate({"name": name, **fields})
    except ValidationError as error:
        raise DebateError(
            f"{source} is not a questionnaire, which lists objects with `question` and `effect`:\n"
            f"{describe_problems(error)}"
        ) from None
    except ValueError as error:
        raise DebateError(f"{source} is not valid JSON: {error}.") from None
