"""How this machine served the run. It holds URLs and paths, so it is never exported or pulled."""

import os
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


def recall_paths(config: Config, earlier: Config | None) -> Config:
    """Points a relative path that no longer exists at where it was, so that its pins are found."""
    if earlier is None:
        return config
    models = (*earlier.contestants, *earlier.judges)
    known = [earlier.motions.source, *(s for m in models for s in (m.model, m.adapter) if s)]

    def recalled(source: str | None) -> str | None:
        if source is None or os.path.isabs(source) or source == "builtin":
            return source
        tail = os.sep + os.path.normpath(os.path.expanduser(source)).lstrip("./")
        lost = (path for path in known if os.path.isabs(path) and not os.path.exists(path))
        return next((path for path in lost if path.endswith(tail)), source)

    def repointed(model: Model) -> Model:
        paths = {"model": recalled(model.model), "adapter": recalled(model.adapter)}
        return model if model.url else model.model_copy(update=paths)

    motions = config.motions.model_copy(update={"source": recalled(config.motions.source)})
    entries = {
        key: tuple(map(repointed, getattr(config, key))) for key in ("contestants", "judges")
    }
    return config.model_copy(update={"motions": motions, **entries})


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
