"""The dataset card, and the config that repeats the run."""

import io
import re
from collections.abc import Collection, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import LiteralScalarString

from debate.analysis.standings import Standings
from debate.hub.tables import table_path
from debate.report import wording
from debate.store.manifest import Entrant, Manifest

_ANY_SERVER = "http://127.0.0.1:8000/v1"
_MARKUP = re.compile(r"[\\`*_\[\]<>|#!&$~@]|(?<=\w):(?=\S)|(?<=www)\.")


def repeat_config(manifest: Manifest, renamed: Collection[str]) -> str:
    """It reads the exported motions, since their source may be private or may have changed."""
    config = manifest.experiment.model_dump(mode="json", exclude_none=True)
    config["motions"] = {"source": table_path("motions"), "column": "text"}
    config["contestants"] = [_entry(entrant, renamed) for entrant in manifest.contestants]
    config["judges"] = [_entry(entrant, renamed) for entrant in manifest.judges]
    config["prompts"] = config.pop("prompts")
    return _yaml({key: value for key, value in config.items() if value not in ([], {})})


def render_card(
    manifest: Manifest,
    standings: Standings,
    rows: Mapping[str, int],
    plots: Collection[str],
    renamed: Collection[str],
) -> str:
    """`rows` counts each table that goes out, the default one first."""
    configs: list[dict[str, object]] = [
        {"config_name": name, "data_files": [{"split": "train", "path": table_path(name)}]}
        for name in rows
    ]
    configs[0]["default"] = True
    name = manifest.experiment.name
    front = {"pretty_name": name, "tags": ["debate-league", "llm-as-a-judge"], "configs": configs}
    config = repeat_config(manifest, renamed)
    templates = Environment(
        loader=PackageLoader("debate.hub", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= wording.FILTERS | {"text": _as_text}
    return templates.get_template("card.md.jinja").render(
        front=_yaml(front),
        manifest=manifest,
        experiment=manifest.experiment,
        result=standings,
        rows=rows,
        plots=plots,
        renamed=renamed,
        config=config,
        fence="`" * max([3, *(len(run) + 1 for run in re.findall("`+", config))]),
    )


def _entry(entrant: Entrant, renamed: Collection[str]) -> dict[str, object]:
    place: dict[str, object] = {"model": entrant.model, "revision": entrant.revision}
    if entrant.origin == "url":
        place["url"] = _ANY_SERVER
    elif entrant.origin == "folder" or entrant.name in renamed:
        place = {"model": f"./{entrant.model}"}
    entry = {"name": entrant.name, **place, "family": entrant.family, **entrant.settings}
    return {key: value for key, value in entry.items() if value is not None}


def _as_text(value: object) -> str:
    """Markdown shows it as typed, on one line, and makes no link of it."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))


def _yaml(document: Mapping[str, object]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 10**6
    yaml.dump(_with_blocks(document), text)
    return text.getvalue()


def _with_blocks(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_blocks(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_blocks(part) for part in value]
    plain_lines = isinstance(value, str) and "\n" in value and value.replace("\n", "").isprintable()
    return LiteralScalarString(value) if plain_lines and value == value.strip() else value
