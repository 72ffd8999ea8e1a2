"""What a model is, as opposed to where it is served."""

import os
import sqlite3
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from debate.config import Model, Serving
from debate.config.model import (
    DEFAULT_THINKING_TOKENS,
    PATH_VLLM_OPTIONS,
    PORTABLE_VLLM_OPTIONS,
    without_folders,
)
from debate.serving.weights import Weights, as_adapter, describe_weights, is_folder
from debate.store.pins import Pins
from debate.text.digest import digest


@dataclass(frozen=True, eq=False)
class Identified:
    """A config entry with its weights pinned."""

    entry: Model
    weights: Weights | None
    """None for a model at a URL."""
    vllm: dict[str, JsonValue]
    adapter: Weights | None = None

    @cached_property
    def behaviour(self) -> dict[str, JsonValue]:
        settings = self.entry.model_dump(include={"dtype", "chat_template"}, exclude_defaults=True)
        keys = sorted((*PORTABLE_VLLM_OPTIONS, *PATH_VLLM_OPTIONS))
        options = {key: self.vllm[key] for key in keys if key in self.vllm}
        template = options.get("chat_template")
        if isinstance(template, str) and os.path.isfile(template):
            options["chat_template"] = Path(template).read_text("utf-8", "replace")
        return settings | options

    def portable_settings(self) -> dict[str, JsonValue]:
        """`behaviour` as config-entry keys, less the options that can name a local file."""
        settings = self.entry.model_dump(include={"dtype", "chat_template"}, exclude_defaults=True)
        options = {key: self.vllm[key] for key in PORTABLE_VLLM_OPTIONS if key in self.vllm}
        if self.entry.adapter:
            settings["adapter"] = without_folders(self.entry.adapter)
        return settings | ({"vllm": options} if options else {})

    @cached_property
    def fingerprint(self) -> str:
        return digest(self._base, self.adapter["revision"]) if self.adapter else self._base

    @cached_property
    def adapters(self) -> dict[str, tuple[Model, Weights]]:
        """Its adapter, if it has one, by the name that its server knows it by."""
        return {self.fingerprint: (as_adapter(self.entry), self.adapter)} if self.adapter else {}

    @cached_property
    def _base(self) -> str:
        if self.weights is None:
            return digest("url", self.entry.model, self.entry.revision)
        return digest("weights", self.weights["revision"], self.behaviour)

    @cached_property
    def server(self) -> str:
        """Equal for entries that one engine can serve."""
        machine = {"engine", "url", "api_key_env", "trust_remote_code", "gpus", "replicas"}
        return digest(self._base, self.entry.model_dump(include=machine), self.vllm)

    @property
    def origin(self) -> Literal["hub", "folder", "url"]:
        if self.weights is None:
            return "url"
        return "folder" if is_folder(self.entry) else "hub"

    @property
    def revision(self) -> str | None:
        return self.weights["revision"] if self.weights else self.entry.revision

    @property
    def thinking(self) -> int | None:
        if self.entry.thinking is None and self.weights and self.weights["thinks"]:
            return DEFAULT_THINKING_TOKENS
        return self.entry.thinking


def identify(entry: Model, serving: Serving, db: sqlite3.Connection) -> Identified:
    if entry.url:
        return Identified(entry, None, {})
    pins = Pins(db, "weights")
    adapter = describe_weights(as_adapter(entry), pins) if entry.adapter else None
    return Identified(entry, describe_weights(entry, pins), serving.vllm | entry.vllm, adapter)
