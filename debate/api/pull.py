"""`debate pull`."""

from pathlib import Path

from debate.hub.download import pull_run


def pull(source: str | Path, run: str | Path, *, revision: str | None = None) -> Path:
    """Makes a new run folder from a Hub dataset or an exported folder, and returns it."""
    folder = Path(run).expanduser()
    pull_run(str(source.absolute() if isinstance(source, Path) else source), folder, revision)
    return folder
