"""Field types that the sections of a config share."""

import os
import unicodedata
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from debate.errors import suggest


class Section(BaseModel):
    """Refuses unknown keys, since a misspelt one would silently leave a default in force."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {suggest(str(key), cls.model_fields)}")
        # Commenting out a section's lines leaves its key with nothing under it.
        return {key: value for key, value in given.items() if value is not None}


def beside_config(path: str, info: ValidationInfo) -> Path:
    """A relative path is looked for beside the config first, then in the working directory."""
    given = Path(os.path.expanduser(path))
    beside: Path = (info.context or {}).get("folder", Path()) / given
    return beside if beside.exists() else given


def _absolute_if_present(source: str, info: ValidationInfo) -> str:
    # Stored and pulled settings come without a context, and must not point at this disk.
    if info.context is None or source == "builtin":
        return source
    path = beside_config(source, info)
    return str(path.resolve()) if path.exists() else source


def _inline(given: Any, info: ValidationInfo) -> Any:
    if info.context is None or not (isinstance(given, dict) and set(given) == {"file"}):
        return given
    try:
        return beside_config(str(given["file"]), info).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise ValueError(f"cannot read {given['file']} as UTF-8 text: {error}") from None


def _printable(name: str) -> str:
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in name):
        raise ValueError("a name cannot hold control characters")
    return name


def _as_typed(given: Any) -> Any:
    if isinstance(given, float):
        raise ValueError("put it in quotes, since YAML reads 1.10 and 1.1 as the same number")
    return str(given) if isinstance(given, date) else given


Revision = Annotated[str, BeforeValidator(_as_typed)]
Filled = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Name = Annotated[Filled, StringConstraints(max_length=200), AfterValidator(_printable)]
Source = Annotated[Filled, AfterValidator(_absolute_if_present)]
"""A Hub id, or a path on this machine."""
Text = Annotated[Filled, StringConstraints(max_length=100_000), BeforeValidator(_inline)]
"""Text given in place, or as `{file: PATH}`."""
