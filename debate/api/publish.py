"""`debate publish`."""

from collections.abc import Collection, Mapping
from pathlib import Path

from debate.hub.dataset import Export
from debate.hub.upload import publish_run


def publish(
    run: str | Path,
    repo: str,
    *,
    public: bool = False,
    exclude: Collection[str] = (),
    rename: Mapping[str, str] | None = None,
) -> Export:
    """Uploads what `export` would write to the Hub dataset `repo`, in one commit."""
    return publish_run(Path(run).expanduser(), repo, exclude, rename or {}, public=public)
