"""One contestant or judge, and the way this machine serves it."""

from pathlib import PurePath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, field_validator, model_validator

from debate.config.experiment import Reasons, Sampling
from debate.config.fields import Filled, Name, Revision, Section, Source, Text

DEFAULT_THINKING_TOKENS = 2048

# vLLM options that change what a model says. The others change only speed or placement.
PORTABLE_VLLM_OPTIONS = (
    "default_chat_template_kwargs",
    "dtype",
    "hf_overrides",
    "kv_cache_dtype",
    "logprobs_mode",
    "override_generation_config",
    "quantization",
    "reasoning_parser",
    "tokenizer_mode",
    "tokenizer_revision",
)
# These do too, but can name a local file, so they are never exported.
PATH_VLLM_OPTIONS = ("chat_template", "generation_config", "tokenizer")

_LOCAL_SETTINGS = {"vllm", "engine", "dtype", "chat_template", "adapter", "gpus", "replicas"}
_NUMERIC_VLLM_OPTIONS = {
    "tensor_parallel_size": int,
    "pipeline_parallel_size": int,
    "data_parallel_size": int,
    "gpu_memory_utilization": float,
    "cpu_offload_gb": float,
}
_RESERVED_VLLM_OPTIONS = {
    "lora_modules": "set `adapter` on the entry",
    "host": "servers listen on loopback only",
    "port": "a free port is chosen at each start",
    "uds": "a free port is chosen at each start",
    "model": "set `model` on the entry",
    "served_model_name": "set `name` on the entry",
    "revision": "set `revision` on the entry",
    "config": "write the options here, so that the run can record them",
    "api_key": "it would reach the logs; each server is given a key of its own",
    "hf_token": "it would reach the logs; set HF_TOKEN in the environment",
}


def _vllm_options(given: dict[str, JsonValue]) -> dict[str, JsonValue]:
    options = {key.lstrip("-").replace("-", "_"): value for key, value in given.items()}
    for key in options.keys() & _RESERVED_VLLM_OPTIONS.keys():
        raise ValueError(f"{key} cannot be set: {_RESERVED_VLLM_OPTIONS[key]}")
    for key, kind in _NUMERIC_VLLM_OPTIONS.items():
        value = options.get(key, 1)
        if not isinstance(value, int | float) or kind(value) != value or value < 0:
            raise ValueError(f"{key} must be a {'whole ' * (kind is int)}number, from 0 up")
    return options


def _base_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a full address, such as http://127.0.0.1:8000/v1")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise ValueError(
            "an address cannot carry a password or a query, since it is stored with the run. "
            "Put the key in an environment variable, and name that in api_key_env"
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=path or "/v1").geturl()


VllmOptions = Annotated[dict[str, JsonValue], AfterValidator(_vllm_options)]
EngineName = Literal["auto", "vllm", "transformers"]


class Serving(Section):
    """Defaults for every model on this machine. Never exported."""

    concurrency: int | None = Field(None, ge=1, le=8192)
    timeout: float = Field(600, gt=0)
    start_timeout: float = Field(3600, gt=0)
    retries: int = Field(6, ge=0, le=100)
    sleep: bool = True
    cluster: Filled | None = None
    vllm: VllmOptions = {}


class Model(Section):
    name: Name
    model: Source
    revision: Revision | None = None
    adapter: Source | None = None
    family: Name | None = None
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    chat_template: Text | None = None
    thinking: int | None = Field(None, ge=0, le=131_072)
    """A budget in tokens. 0 turns thinking off; None follows the model's chat template."""

    sampling: Sampling | None = None
    technique: Text | None = None
    reasons: Reasons | None = None

    engine: EngineName | None = None
    url: str | tuple[str, ...] | None = None
    gpus: tuple[Annotated[int, Field(ge=0)], ...] = ()
    replicas: int | None = Field(None, ge=1)
    api_key_env: str | None = None
    concurrency: int | None = Field(None, ge=1, le=8192)
    trust_remote_code: bool = False
    vllm: VllmOptions = {}

    @model_validator(mode="wrap")
    @classmethod
    def _from_entry(cls, given: Any, validate: Any) -> Any:
        entry = {"model": given} if isinstance(given, str) else given
        if not isinstance(entry, dict):
            return validate(entry)
        source = str(entry.get("model") or "").strip()
        name = PurePath(str(entry.get("adapter") or source)).name or "model"
        model = validate(entry | {"name": entry.get("name") or name})
        # A server knows its model by this exact name, even if a folder here has it too.
        return model.model_copy(update={"model": source}) if model.url else model

    @field_validator("thinking", mode="before")
    @classmethod
    def _budget_from_switch(cls, given: Any) -> Any:
        return DEFAULT_THINKING_TOKENS if given is True else given

    @field_validator("url")
    @classmethod
    def _base_urls(cls, url: str | tuple[str, ...] | None) -> str | tuple[str, ...] | None:
        return _base_url(url) if isinstance(url, str) else tuple(map(_base_url, url or ())) or None

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not (name.isidentifier() and name == name.upper()):
            raise ValueError("give the upper-case name of an environment variable, not the key")
        return name

    @model_validator(mode="after")
    def _one_way_to_serve(self) -> Self:
        local = list(self.model_dump(include=_LOCAL_SETTINGS, exclude_defaults=True))
        if self.url and local:
            raise ValueError(f"`{local[0]}` has no effect with a url")
        if self.api_key_env and not self.url:
            raise ValueError("api_key_env needs a url")
        return self

    @property
    def urls(self) -> tuple[str, ...]:
        return (self.url,) if isinstance(self.url, str) else self.url or ()

    @property
    def label(self) -> str:
        return without_folders(self.model)


def without_folders(source: str) -> str:
    """A Hub id as it is, and a path on this machine cut to its last part."""
    path = PurePath(source)
    return path.name if source.startswith(("/", ".", "~")) or len(path.parts) > 2 else source
