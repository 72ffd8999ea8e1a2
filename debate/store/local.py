"""How this machine served the run. It holds URLs and paths, so it is never exported or pulled."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from debate.config import Config, Model, Serving
from debate.config.loading import describe_problems
from debate.config.model import EngineName
from debate.errors import DebateError

_FILE = "local.json"


class Local(BaseModel, frozen=True):
    config: Config | None = None
    """None in a pulled run."""
    added_judges: tuple[Model, ...] = ()
    """Those that `debate judge` added."""

    @property
    def engine(self) -> EngineName:
        return self.config.engine if self.config else "auto"

    @property
    def serving(self) -> Serving:
        return self.config.serving if self.config else Serving()


def read_local(folder: Path) -> Local:
    path = folder / _FILE
    try:
        return Local.model_validate_json(path.read_bytes()) if path.is_file() else Local()
    except ValidationError as error:
        raise DebateError(f"{path} is damaged:\n{describe_problems(error)}") from None


def write_local(folder: Path, local: Local) -> None:
    draft = folder / f".{_FILE}"
    draft.write_text(local.model_dump_json(exclude_unset=True, indent=2), encoding="utf-8")
    draft.replace(folder / _FILE)
