"""Opening a run folder: one writer, any number of readers."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from debate.errors import DebateError
from debate.store.schema import FORMAT_VERSION, MIGRATIONS

DATABASE = "run.sqlite"


def is_run(folder: Path) -> bool:
    return (folder / DATABASE).is_file()


def require_run(folder: Path) -> None:
    if not is_run(folder):
        raise DebateError(f"{folder} is not a run folder: it has no {DATABASE}.")


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """Each statement outside a `transaction` commits by itself."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise DebateError(f"Another process is writing to {folder}. Wait, or stop it.") from None
    except OSError as error:
        raise DebateError(f"Cannot write to {folder}: {error.strerror}.") from None
    with lock, _connect(folder, "rwc") as db:
        version = _version(db, folder)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        _migrate(db, version)
        try:
            yield db
        finally:
            # A run at rest is one file, readable on a read-only disk. A reader may prevent this.
            with suppress(sqlite3.Error):
                db.execute("PRAGMA busy_timeout = 0")
                db.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view, even while a run goes on."""
    require_run(folder)
    with _connect(folder, "rw") as db:
        db.execute("PRAGMA query_only = ON")
        db.execute("BEGIN")
        if _version(db, folder) == FORMAT_VERSION:
            yield db
        else:
            with _scratch(db, folder) as migrated:
                yield migrated


@contextmanager
def rehearsing(folder: Path | None) -> Iterator[sqlite3.Connection]:
    """A throwaway copy of the run, or an empty one, for work that must leave no trace."""
    if folder is None or not is_run(folder):
        with _scratch(None, Path()) as db:
            yield db
    else:
        with reading(folder) as source, _scratch(source, folder) as db:
            yield db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def _connect(folder: Path, mode: str) -> Iterator[sqlite3.Connection]:
    uri = f"{(folder / DATABASE).resolve().as_uri()}?mode={mode}"
    try:
        with closing(sqlite3.connect(uri, uri=True, isolation_level=None, timeout=60)) as db:
            yield db
    except sqlite3.DatabaseError as error:
        # Subclasses other than this one report our own bugs, not the state of the disk.
        if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
            raise
        raise DebateError(f"Cannot use {folder / DATABASE}: {error}.") from error


@contextmanager
def _scratch(source: sqlite3.Connection | None, folder: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect("", isolation_level=None)) as db:
        if source is not None:
            source.backup(db)
        _migrate(db, _version(db, folder))
        yield db


def _version(db: sqlite3.Connection, folder: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise DebateError(
            f"{folder} has format {version}, from a newer Debate League; this one reads up to "
            f"{FORMAT_VERSION}. Upgrade to open it."
        )
    return version


def _migrate(db: sqlite3.Connection, version: int) -> None:
    for number, (_, script) in enumerate(MIGRATIONS[version:], start=version + 1):
        db.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
