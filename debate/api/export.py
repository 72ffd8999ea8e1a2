"""`debate export`."""

from collections.abc import Collection, Mapping
from pathlib import Path

from debate.hub.dataset import Export
from debate.hub.folder import export_run


def export(
    run: str | Path,
    folder: str | Path,
    *,
    exclude: Collection[str] = (),
    rename: Mapping[str, str] | None = None,
) -> Export:
    """Writes the run as a dataset into a new folder, or over an earlier export.

    `exclude` names models to leave out. `rename` maps a name to the one that goes out in its
    place, and withholds that model's id and revision.
    """
    return export_run(Path(run).expanduser(), Path(folder).expanduser(), exclude, rename or {})
