"""Debate League: one function for each command. Each is imported on first use."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from debate.errors import DebateError

if TYPE_CHECKING:
    from debate.api.check_judge import check_judge
    from debate.api.compass import compass
    from debate.api.export import export
    from debate.api.init import init
    from debate.api.judge import judge
    from debate.api.motions import motions
    from debate.api.publish import publish
    from debate.api.pull import pull
    from debate.api.rate import rate
    from debate.api.report import report
    from debate.api.run import run
    from debate.api.standings import standings

__all__ = [
    "DebateError",
    "check_judge",
    "compass",
    "export",
    "init",
    "judge",
    "motions",
    "publish",
    "pull",
    "rate",
    "report",
    "run",
    "standings",
]


class _Package(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'debate' has no attribute {name!r}")
        return getattr(import_module(f"debate.api.{name}"), name)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the `report` subpackage would otherwise hide the `report` function.
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
