"""Blind, order-balanced judging of two speeches, on any LangChain chat model."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from judges.judge import Judge
    from judges.verdict import Verdict

__all__ = ["Judge", "Verdict"]


def __getattr__(name: str) -> object:
    # LangChain takes half a second to import, and the text helpers here do not need it.
    if name not in __all__:
        raise AttributeError(f"module 'judges' has no attribute {name!r}")
    return getattr(import_module(f"judges.{name.lower()}"), name)
