from importlib.resources import files
from os import PathLike
from pathlib import Path

from debate.errors import DebateError


def init(path: str | PathLike[str] = "league.yaml") -> Path:
    """Writes a commented starter config, which runs as it is and needs no GPU."""
    target = Path(path).expanduser()
    try:
        with target.open("xb") as file:
            file.write((files("debate.config") / "starter.yaml").read_bytes())
    except OSError as error:
        raise DebateError(f"Cannot write {target}: {error.strerror}.") from None
    return target
