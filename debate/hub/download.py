"""Turning a dataset, on the Hub or in a folder, back into a run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from debate.errors import DebateError
from debate.hub.checks import MAX_BYTES, read_snapshot
from debate.hub.index import INDEX, Index, read_index
from debate.hub.privacy import portable
from debate.hub.tables import SCHEMAS, table_path
from debate.inputs.files import is_hub_id
from debate.store.database import DATABASE
from debate.store.restore import restore_run


def pull_run(source: str, run: Path, revision: str | None) -> None:
    """Only the index and the tables are read: never the card, the config or the report."""
    _require_unused(run)
    fetch = _hub_files(source, revision) if is_hub_id(source) else _local_files(source, revision)
    index = read_index(fetch(INDEX), source)
    files = {name: fetch(table_path(name)) for name in SCHEMAS if table_path(name) in index.files}
    pulled = portable(read_snapshot(index.manifest, files, source))
    try:
        run.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".pull-", dir=run) as scratch:
            restore_run(Path(scratch), pulled.manifest, pulled.tables)
            _require_unused(run)
            (Path(scratch) / DATABASE).replace(run / DATABASE)
    except OSError as error:
        raise DebateError(f"Cannot write to {run}: {error.strerror}.") from None


def download_index(repo: str, commit: str | None) -> Index:
    return read_index(_download(repo, commit, INDEX), repo)


def _require_unused(run: Path) -> None:
    if run.is_file() or any(not path.name.startswith(".") for path in run.glob("*")):
        raise DebateError(
            f"{run} is already in use, and a pull never overwrites. Name a new folder."
        )


def _local_files(source: str, revision: str | None) -> Callable[[str], Path]:
    folder = Path(source).expanduser()
    if not folder.is_dir():
        raise DebateError(f"{source} is neither a folder nor a Hub dataset id (owner/name).")
    if revision is not None:
        raise DebateError(f"{source} is a folder, so it has no revisions.")
    if not (folder / INDEX).exists():
        raise _not_an_export(source, INDEX)
    return folder.joinpath


def _hub_files(repo: str, revision: str | None) -> Callable[[str], Path]:
    from debate.inputs.hub_access import dataset_commit

    return partial(_download, repo, dataset_commit(repo, revision, max_bytes=MAX_BYTES))


def _download(repo: str, commit: str | None, name: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    from debate.inputs.hub_access import hub_errors

    with hub_errors(repo):
        try:
            return Path(hf_hub_download(repo, name, repo_type="dataset", revision=commit))
        except errors.RemoteEntryNotFoundError:
            raise _not_an_export(repo, name) from None


def _not_an_export(source: str, name: str) -> DebateError:
    return DebateError(f"{source} is not a whole Debate League export: it has no {name}.")
