"""Putting an export in a folder, without touching any file that an export did not write."""

from collections.abc import Collection, Mapping
from pathlib import Path

from debate.errors import DebateError
from debate.hub.dataset import Export, checksum, draft_export
from debate.hub.index import INDEX, read_index
from debate.store.database import require_run


def export_run(
    run: Path, folder: Path, exclude: Collection[str], rename: Mapping[str, str]
) -> Export:
    require_run(run)
    is_new = not folder.exists()
    try:
        earlier = _earlier_files(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with draft_export(run, exclude, rename, within=folder) as draft:
            now = draft.index.files
            for name in (name for name in sorted({*earlier, *now}) if (folder / name).exists()):
                if checksum(folder / name) not in (earlier.get(name), now.get(name)):
                    raise DebateError(
                        f"{folder / name} is not as an export left it, and would be lost. "
                        "Move it away, or choose another folder."
                    )
            for name in earlier.keys() - now.keys():
                (folder / name).unlink(missing_ok=True)
            for file in draft.files:
                (folder / file.path).parent.mkdir(exist_ok=True)
                (draft.folder / file.path).replace(folder / file.path)
            return draft.sent_to(str(folder))
    except OSError as error:
        raise DebateError(f"Cannot export to {folder}: {error.strerror or error}.") from None
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def _earlier_files(folder: Path) -> Mapping[str, str]:
    if (folder / INDEX).exists():
        return read_index(folder / INDEX, str(folder)).files
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise DebateError(f"{folder} holds files and is not an export. Choose a new folder.")
    return {}
