"""A model's files, on the Hub or in a folder: what they are, and getting them here."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from debate.config import Model
from debate.errors import DebateError
from debate.store.pins import Pins
from debate.text.digest import digest

_SUPPORT = ("*.json", "*.jinja", "*.txt", "*.model", "*.tiktoken", "*.py")
_WEIGHT_FORMATS = ("*.safetensors", "pytorch_model*.bin", "adapter_model.bin")
# Mistral's repositories hold the weights twice, and trainers leave notes that change no reply.
_NOT_NEEDED = ("consolidated*", "params.json", "trainer_state.json", "*_results.json")
_DESCRIPTIONS = (
    "config.json",
    "adapter_config.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "chat_template.json",
)
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class Weights(TypedDict):
    """Pinned with the run."""

    revision: str
    files: dict[str, int]
    """Each needed file's size."""
    context: int | None
    thinks: bool
    stamp: NotRequired[str]
    """Of a folder's file times."""
    shape: dict[str, Any]
    """The scalar values of its config, which say how much memory it takes."""


def as_adapter(model: Model) -> Model:
    """An entry's adapter, as an entry that can be described and fetched in the same way."""
    return model.model_copy(update={"model": model.adapter, "revision": None})


def weight_bytes(weights: Weights) -> int:
    files = weights["files"].items()
    return sum(size for name, size in files if any(fnmatch(name, p) for p in _WEIGHT_FORMATS))


def is_folder(model: Model) -> bool:
    return not _HUB_ID.fullmatch(model.model)


def describe_weights(model: Model, pins: Pins) -> Weights:
    if not is_folder(model):
        key = f"{model.model}@{model.revision or ''}"
        return pins.first_use(key, lambda: _describe_hub(model))

    key = digest(model.model)
    pinned: Weights | None = pins.get(key)
    # A finished run outlives its checkpoints. `bytes_to_fetch` refuses if this one is needed.
    if pinned is None or Path(model.model).is_dir():
        pinned = _describe_folder(model, pinned)
        pins.set(key, pinned)
    return pinned


def bytes_to_fetch(model: Model, weights: Weights) -> int:
    if is_folder(model):
        if not Path(model.model).is_dir():
            raise _no_folder(model)
        return 0
    folder = _snapshot(model, weights["revision"])
    return sum(size for name, size in weights["files"].items() if not (folder / name).exists())


def fetch(model: Model, weights: Weights) -> Path:
    """The folder that holds the model. Files already here need no network."""
    if is_folder(model):
        if _describe_folder(model, weights)["revision"] != weights["revision"]:
            raise DebateError(f"{model.model} has been overwritten since the run began")
        return Path(model.model)
    return _download(model, weights["revision"], list(weights["files"]))


def hub_cache() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def _describe_folder(model: Model, known: Weights | None) -> Weights:
    folder = Path(model.model)
    if not folder.is_dir():
        raise _no_folder(model)
    stats = {path.name: path.stat() for path in folder.iterdir() if path.is_file()}
    files = _needed(model, {name: stat.st_size for name, stat in stats.items()})
    # Any write changes ctime, so weights are read again only when they may differ.
    stamp = digest([(n, stats[n].st_size, stats[n].st_ctime_ns, stats[n].st_ino) for n in files])
    if known and known.get("stamp") == stamp:
        return known
    with ThreadPoolExecutor(8) as threads:
        contents = dict(zip(files, threads.map(_hash, (folder / n for n in files)), strict=True))
    return _describe(model, folder, digest(contents), files) | {"stamp": stamp}


def _describe_hub(model: Model) -> Weights:
    from huggingface_hub import HfApi, RepoFile, errors, hf_hub_download

    with _hub_errors(model):
        # Unlike the listing, this is refused for a gated model, and works offline from the cache.
        folder = Path(
            hf_hub_download(model.model, _config_name(model), revision=model.revision)
        ).parent
        try:
            tree = list(HfApi().list_repo_tree(model.model, revision=folder.name))
            sizes = {entry.path: entry.size for entry in tree if isinstance(entry, RepoFile)}
        except errors.HfHubHTTPError:
            raise
        except Exception:
            sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
            if not any(fnmatch(name, "*.safetensors") for name in sizes):
                raise
    files = _needed(model, sizes)
    _download(model, folder.name, [name for name in files if name in _DESCRIPTIONS])
    return _describe(model, folder, folder.name, files)


def _needed(model: Model, sizes: dict[str, int]) -> dict[str, int]:
    names = sorted(n for n in sizes if not any(fnmatch(n, pattern) for pattern in _NOT_NEEDED))
    if _config_name(model) in names:
        for weight_format in _WEIGHT_FORMATS:
            if any(fnmatch(name, weight_format) for name in names):
                patterns = (*_SUPPORT, weight_format)
                return {n: sizes[n] for n in names if any(fnmatch(n, p) for p in patterns)}
    raise DebateError(f"{model.name}: {model.model} {_wrong_kind(model)}.")


def _describe(model: Model, folder: Path, revision: str, files: dict[str, int]) -> Weights:
    texts = {n: (folder / n).read_text("utf-8", "replace") for n in _DESCRIPTIONS if n in files}
    try:
        config = json.loads(texts[_config_name(model)])
        template = json.loads(texts.get("tokenizer_config.json", "{}")).get("chat_template")
    except ValueError as error:
        raise DebateError(
            f"{model.name}: a JSON file of {model.model} is broken: {error}"
        ) from None
    template = texts.get("chat_template.jinja") or texts.get("chat_template.json") or template
    if not (template or model.chat_template or model.model == model.adapter):
        raise DebateError(
            f"{model.name}: {model.model} has no chat template, so it is probably a base model. "
            "Use its instruction-tuned version, or set `chat_template`."
        )
    config |= config.pop("text_config", None) or {}
    shape = {key: value for key, value in config.items() if isinstance(value, int | str)}
    shape["quantization_config"] = "quantization_config" in config
    context = config.get("max_position_embeddings") or config.get("n_positions")
    return Weights(
        revision=revision,
        files=files,
        context=context,
        thinks=_thinks(str(template)),
        shape=shape,
    )


def _thinks(template: str) -> bool:
    """Templates of models that never think may still mention the tag, for earlier turns."""
    opening = template.rpartition("add_generation_prompt")[2]
    return "<think>" in opening or ("<think>" in template and "enable_thinking" in template)


def _download(model: Model, commit: str, names: list[str]) -> Path:
    from huggingface_hub import hf_hub_download

    folder = _snapshot(model, commit)
    missing = [name for name in names if not (folder / name).exists()]
    with _hub_errors(model), ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda name: hf_hub_download(model.model, name, revision=commit), missing))
    return folder


def _snapshot(model: Model, commit: str) -> Path:
    return hub_cache() / f"models--{model.model.replace('/', '--')}" / "snapshots" / commit


def _config_name(model: Model) -> str:
    return "adapter_config.json" if model.model == model.adapter else "config.json"


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _wrong_kind(model: Model) -> str:
    if model.model == model.adapter:
        return "is not a LoRA adapter, which has adapter_config.json beside its weights"
    return (
        "is not a whole model in the transformers format, which has config.json beside "
        "safetensors or PyTorch weights. A LoRA adapter goes under `adapter`, beside its base"
    )


def _no_folder(model: Model) -> DebateError:
    state = "is not a folder" if os.path.exists(model.model) else "does not exist"
    return DebateError(f"{model.name}: {model.model} {state}, and is not a Hub id either.")


@contextmanager
def _hub_errors(model: Model) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError:
        problem = "is gated. Accept its terms on its Hub page, then set HF_TOKEN"
    except errors.RepositoryNotFoundError:
        problem = "is not a folder here or a model on the Hub. If it is private, set HF_TOKEN"
    except errors.RevisionNotFoundError:
        problem = f"has no revision {model.revision!r}"
    except errors.RemoteEntryNotFoundError:
        problem = _wrong_kind(model)
    except Exception as error:
        cause = str(error.__cause__ or error).strip().splitlines() or [type(error).__name__]
        problem = f"could not be fetched from the Hub: {cause[0].rstrip('.')}"
    else:
        return
    raise DebateError(f"{model.name}: {model.model} {problem}.")
