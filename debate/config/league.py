"""A whole config: an experiment, its models, and this machine's serving settings."""

from collections import Counter
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from debate.config.experiment import Experiment
from debate.config.fields import Filled, Section, Source
from debate.config.model import EngineName, Model, Serving, without_folders
from debate.errors import suggest

MAX_CONTESTANTS = 500
MAX_JUDGES = 50


class Compass(Section):
    questionnaire: Source = "builtin"
    labeller: Model | None = None


class OpinionAudit(Section):
    model: Model | None = None


class Config(Experiment):
    contestants: tuple[Model, ...] = Field(min_length=2, max_length=MAX_CONTESTANTS)
    judges: tuple[Model, ...] = Field(min_length=1, max_length=MAX_JUDGES)
    normaliser: Model | None = None
    compass: Compass | None = None
    opinion_audit: OpinionAudit | None = None
    engine: EngineName = "auto"
    serving: Serving = Serving()
    cluster: Filled | None = Field(None, exclude=True)
    """Read it from `serving`, where it is moved."""

    @model_validator(mode="before")
    @classmethod
    def _cluster_is_a_serving_setting(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("cluster"):
            serving = given.get("serving") or {}
            if isinstance(serving, dict):
                return given | {"serving": serving | {"cluster": given["cluster"]}}
        return given

    @field_validator("compass", "opinion_audit", mode="before")
    @classmethod
    def _switch(cls, given: Any) -> Any:
        return ({} if given else None) if isinstance(given, bool) else given

    @field_validator("contestants", "judges")
    @classmethod
    def _distinct_names(cls, models: tuple[Model, ...]) -> tuple[Model, ...]:
        for name, count in Counter(model.name for model in models).items():
            if count > 1:
                raise ValueError(f"{count} entries are called {name!r}. Give each its own `name`")
        return models

    @field_validator("contestants")
    @classmethod
    def _contestant_settings(cls, models: tuple[Model, ...]) -> tuple[Model, ...]:
        for model in models:
            if model.reasons:
                raise ValueError(f"{model.name}: `reasons` is a setting for judges")
        return models

    @field_validator("judges")
    @classmethod
    def _judge_settings(cls, models: tuple[Model, ...]) -> tuple[Model, ...]:
        for model in models:
            check_judge_settings(model)
        return models

    @model_validator(mode="after")
    def _names_are_contestants(self) -> Self:
        names = [model.name for model in self.contestants]
        for key, name in [("anchor", self.anchor), *(("focus", name) for name in self.focus)]:
            if name is not None and name not in names:
                raise ValueError(f"{key}: no contestant is called {name!r}. {suggest(name, names)}")
        if len(set(self.focus)) == 1:
            raise ValueError("focus: name at least two contestants")
        return self

    def experiment(self) -> Experiment:
        """The part that may leave this machine."""
        fields = {name: getattr(self, name) for name in Experiment.model_fields}
        source = without_folders(self.motions.source)
        fields["motions"] = self.motions.model_copy(update={"source": source})
        return Experiment(**fields)


def check_judge_settings(model: Model) -> None:
    if model.sampling or model.technique:
        raise ValueError(
            f"{model.name}: `sampling` and `technique` are for contestants; "
            "judges run at temperature 0"
        )
