"""What never crosses between machines: keys, addresses, paths, and the names of withheld models."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from debate.config.model import PORTABLE_VLLM_OPTIONS
from debate.hub.tables import UNSCORED, Snapshot
from debate.store.local import Local
from debate.store.manifest import Entrant, Manifest

logger = logging.getLogger(__name__)

WITHHELD = "[withheld]"

_SETTINGS = (
    *("sampling", "technique", "thinking", "reasons"),
    *("adapter", "dtype", "chat_template", "vllm"),
)
_PLACE = re.compile(r"^(?:[/~]|\.\.?/|[A-Za-z]:\\)|://")
_PROSE = pl.selectors.matches("^(text|info|thinking|data|.*_reasons)$")
_SHORTEST_SECRET = 6


def portable(run: Snapshot) -> Snapshot:
    """Only what describes the experiment. A stranger's dataset passes through this too."""
    experiment = run.manifest.experiment
    motions = experiment.motions.model_copy(
        update={"source": _last_part(experiment.motions.source)}
    )
    changes = {
        "experiment": experiment.model_copy(update={"motions": motions}),
        "contestants": tuple(map(_portable_entrant, run.manifest.contestants)),
        "judges": tuple(map(_portable_entrant, run.manifest.judges)),
    }
    error = pl.when(pl.col("error").is_not_null()).then(pl.lit(UNSCORED))
    judgements = run.tables["judgements"].with_columns(error=error)
    return Snapshot(
        run.manifest.model_copy(update=changes), {**run.tables, "judgements": judgements}
    )


def local_secrets(local: Local, folder: Path) -> dict[str, str]:
    """This machine's keys, addresses and paths, each with what is to stand for it."""
    secrets = {str(folder.resolve())}

    def collect(value: Any) -> None:
        if isinstance(value, dict):
            if url := value.get("url"):
                secrets.update((url, urlsplit(url).netloc))
            secrets.add(os.environ.get(value.get("api_key_env") or "", "").strip())
        for part in value.values() if isinstance(value, dict) else value:
            if isinstance(part, dict | list):
                collect(part)
            elif isinstance(part, str) and part.startswith("/") and part.count("/") > 1:
                secrets.add(part)

    collect(local.model_dump(mode="json"))
    # A local server's stand-in key, such as "EMPTY" or "ollama", is an ordinary word.
    return {secret: WITHHELD for secret in secrets if _distinctive(secret) or len(secret) > 15}


def old_names(before: Snapshot, after: Snapshot, rename: Mapping[str, str]) -> dict[str, str]:
    """The ids of excluded and renamed models, each with what is to stand for it in prose."""
    shown = {label for entrant in after.entrants for label in _labels(entrant)}
    kept = {e.id for e in after.entrants} - {e.id for e in before.entrants if e.name in rename}
    replacements = {}
    for entrant in (e for e in before.entrants if e.id not in kept):
        if twins := [e.name for e in after.entrants if e.fingerprint == entrant.fingerprint]:
            logger.warning("%s goes out, and is the same model as %s.", twins[0], entrant.name)
        for label in filter(_distinctive, _labels(entrant) - shown):
            replacements[label] = rename.get(entrant.name, WITHHELD)
    return replacements


def redact(run: Snapshot, replacements: Mapping[str, str]) -> Snapshot:
    """Replaces these strings wherever a model, a server or the user has put them in prose."""
    if not replacements:
        return run
    literals = sorted(replacements, key=len, reverse=True)
    pattern = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, literals))})(?!\.?\d)")
    changed = 0

    def replace(text: str) -> str:
        nonlocal changed
        new = pattern.sub(lambda found: replacements[found[0]], text)
        changed += new != text
        return new

    def column(cells: pl.Series) -> pl.Series:
        rows = cells.str.contains_any(literals).fill_null(False).arg_true()
        if rows.is_empty():
            return cells
        edit = (lambda text: _in_json(text, replace)) if cells.name == "data" else replace
        return cells.clone().scatter(rows, [edit(text) for text in cells.gather(rows)])

    tables = {
        name: table.with_columns(map(column, table.select(_PROSE)))
        for name, table in run.tables.items()
    }
    manifest = _redact_manifest(run.manifest, replace)
    if changed:
        logger.info("Withheld names, keys, addresses or paths were cut from %d texts.", changed)
    return Snapshot(manifest, tables)


def _redact_manifest(manifest: Manifest, replace: Callable[[str], str]) -> Manifest:
    document = manifest.model_dump(mode="json")
    experiment = document["experiment"]
    for key in ("name", "motions", "format", "judging", "prompts"):
        experiment[key] = _each_string(experiment[key], replace)
    experiment["name"] = re.sub(r"[/\\]", "-", experiment["name"]).lstrip(".")[:200]
    for entrant in (*document["contestants"], *document["judges"]):
        for key in ("settings", "family", "revision"):
            entrant[key] = _each_string(entrant[key], replace)
    return Manifest.model_validate(document)


def _in_json(text: str, replace: Callable[[str], str]) -> str:
    return json.dumps(_each_string(json.loads(text), replace))


def _each_string(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _each_string(part, change) for key, part in value.items()}
    if isinstance(value, list):
        return [_each_string(part, change) for part in value]
    return change(value) if isinstance(value, str) else value


def _portable_entrant(entrant: Entrant) -> Entrant:
    settings = _only(entrant.settings, _SETTINGS)
    if "adapter" in settings:
        settings["adapter"] = _last_part(str(settings["adapter"]))
    if options := _only(settings.pop("vllm", None), PORTABLE_VLLM_OPTIONS):
        settings["vllm"] = _each_string(options, _last_part)
    revision = entrant.revision and _last_part(entrant.revision)
    changes = {"model": _last_part(entrant.model), "revision": revision, "settings": settings}
    return entrant.model_copy(update=changes)


def _only(settings: object, keys: Iterable[str]) -> dict[str, Any]:
    return {k: settings[k] for k in keys if k in settings} if isinstance(settings, dict) else {}


def _last_part(text: str) -> str:
    if not _PLACE.search(text):
        return text
    path = text.partition("://")[2].partition("/")[2].partition("?")[0] if "://" in text else text
    return PureWindowsPath(path).name or WITHHELD


def _labels(entrant: Entrant) -> set[str]:
    # A plain name such as "evidence-first" is also a phrase that a speech may use.
    name = entrant.name if re.search(r"[\d/_]", entrant.name) else ""
    return {name, entrant.model, entrant.model.rpartition("/")[2], entrant.revision or ""}


def _distinctive(text: str) -> bool:
    return len(text) >= _SHORTEST_SECRET and not text.isalpha() and not text.isdigit()
