"""Reading configs and command-line models, with errors that name the key at fault."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from debate.config.league import Config
from debate.config.model import Model
from debate.errors import DebateError

MAX_CONFIG_BYTES = 1_000_000

Parsed = TypeVar("Parsed", bound=BaseModel)


def load_config(source: str | PathLike[str] | Mapping[str, Any]) -> Config:
    """A config from a YAML file, or from a mapping of the same shape."""
    if isinstance(source, Mapping):
        return _validate(Config, dict(source), "The config", Path())
    path = Path(source).expanduser()
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise DebateError(f"Cannot read the config {path}: {error.strerror}.") from None
    if len(content) > MAX_CONFIG_BYTES:
        raise DebateError(f"{path} is over {MAX_CONFIG_BYTES:,} bytes, the limit for a config.")
    document = _parse_yaml(content, str(path))
    if not isinstance(document, dict):
        raise DebateError(f"{path} must hold `key: value` lines, such as contestants and judges.")
    return _validate(
        Config, document | {"name": document.get("name") or path.stem}, str(path), path.parent
    )


def parse_model(entry: str | Mapping[str, Any], url: str | None = None) -> Model:
    """A Hub id, a folder, or a config entry such as `{model: X, thinking: 512}`."""
    if isinstance(entry, str) and entry.lstrip().startswith("{"):
        entry = _parse_yaml(entry.encode(), "The model")
    settings = dict(entry) if isinstance(entry, Mapping) else {"model": str(entry)}
    return _validate(Model, settings | ({"url": url} if url else {}), "The model", Path())


def _parse_yaml(content: bytes, where: str) -> Any:
    try:
        return YAML(typ="safe", pure=True).load(content)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        problem = str(error.problem).split(" with value ")[0]
        raise DebateError(f"{where} is not valid YAML at line {line}: {problem}.") from None
    except (YAMLError, ValueError, RecursionError) as error:
        problem = str(error).splitlines()[0]
        raise DebateError(f"{where} is not valid YAML saved as UTF-8: {problem}.") from None


def _validate(kind: type[Parsed], document: Any, where: str, folder: Path) -> Parsed:
    try:
        return kind.model_validate(document, context={"folder": folder})
    except ValidationError as error:
        raise DebateError(f"{where} is not valid:\n{describe_problems(error)}") from None


def describe_problems(error: ValidationError) -> str:
    """One line for each problem. Values are left out, since one may be a pasted key."""
    problems = error.errors()
    lines = []
    for problem in problems[:20]:
        place = problem["loc"]
        # A list also counts as too short when its entries fail, which would mislead.
        inside = [p for p in problems if p is not problem and p["loc"][: len(place)] == place]
        if problem["type"] == "too_short" and inside:
            continue
        key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in place).lstrip(".")
        message = problem["msg"].removeprefix("Value error, ").replace(" after validation", "")
        message = message.replace("Tuple", "The list").replace("tuple", "list")
        lines.append(f"  {key}: {message}" if key else f"  {message}")
    return "\n".join(lines)
