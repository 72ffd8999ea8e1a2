"""league.json: what an export holds, in which format, and which files are ours to replace."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints, ValidationError

from debate.config.loading import describe_problems
from debate.errors import DebateError
from debate.inputs.files import check_file, read_text
from debate.store.manifest import Manifest

INDEX = "league.json"
FORMAT = 1
MAX_INDEX_BYTES = 20_000_000

# An index may be a stranger's, and the files that it lists get deleted.
_OUR_PATHS = r"^(README\.md|config\.yaml|report\.html|(data|plots)/[a-z0-9-]+\.[a-z]+)$"


class _Versioned(BaseModel, frozen=True):
    format: int


class Index(_Versioned, frozen=True):
    manifest: Manifest
    files: dict[Annotated[str, StringConstraints(pattern=_OUR_PATHS)], str]
    """The SHA-256 of every other file."""
    history_has_more: bool = False
    """An earlier commit of this repository names a model that this export does not."""


def read_index(path: Path, source: str) -> Index:
    check_file(path, MAX_INDEX_BYTES)
    text = read_text(path)
    try:
        if (found := _Versioned.model_validate_json(text).format) > FORMAT:
            raise DebateError(
                f"{source} has export format {found}, from a newer Debate League; this one reads "
                f"up to {FORMAT}. Upgrade to open it."
            )
        return Index.model_validate_json(text)
    except ValidationError as error:
        problems = describe_problems(error)
        raise DebateError(f"The {INDEX} of {source} is not valid:\n{problems}") from None


def write_index(folder: Path, index: Index) -> None:
    (folder / INDEX).write_text(index.model_dump_json(indent=2) + "\n", encoding="utf-8")
