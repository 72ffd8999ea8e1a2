"""Prompt templates, rendered in a sandbox since they may come from a stranger's run."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import NoReturn

from jinja2 import StrictUndefined, Template
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment


class _Sandbox(ImmutableSandboxedEnvironment):
    # These could build a huge string or number.
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: object, operator: str, left: object, right: object) -> NoReturn:
        raise SecurityError(f"{operator} is not allowed in a prompt")


_SANDBOX = _Sandbox(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_SANDBOX.globals.clear()

_TAG_START = re.compile(r"<(?=\s*/|\s*speech|[|\uff5cA-Za-z])", re.IGNORECASE)
_BRACKETED_TOKEN = re.compile(r"\[(?=/?(?:INST|SYSTEM_PROMPT|THINK|TOOL_[A-Z]+)\])")


@cache
def packaged(package: str, name: str) -> str:
    """The template `prompts/NAME.jinja` of a package."""
    return (files(package) / "prompts" / f"{name}.jinja").read_text(encoding="utf-8").strip()


def render(template: str, **values: object) -> str:
    return _compiled(template).render(values).strip()


def as_data(text: str) -> str:
    """Text that can neither close the tag around it nor spell a chat template's control token."""
    return _BRACKETED_TOKEN.sub("(", _TAG_START.sub("\u2039", text))


@lru_cache(maxsize=64)
def _compiled(template: str) -> Template:
    return _SANDBOX.from_string(template)
