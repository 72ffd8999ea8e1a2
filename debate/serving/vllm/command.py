"""The command line and environment of a vLLM server."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from pydantic import JsonValue

from debate.errors import DebateError
from debate.serving.launch import Launch

SERVED_NAME = "model"

CAUTIONS: tuple[dict[str, JsonValue], ...] = (
    {},
    {"enforce_eager": True, "max_num_seqs": 64, "max_num_batched_tokens": 2048},
)
"""Tried in turn while a start runs out of memory."""

_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
_ADAPTERS_PER_BATCH = 8


def find_vllm() -> str | None:
    """DEBATE_VLLM if it is set, or else the vllm beside this Python or on PATH."""
    if named := os.environ.get("DEBATE_VLLM"):
        if found := shutil.which(os.path.expanduser(named)):
            return found
        raise DebateError(f"DEBATE_VLLM is {named}, which is not an executable.")
    return shutil.which("vllm", path=Path(sys.executable).parent) or shutil.which("vllm")


def serve_arguments(
    launch: Launch, folder: Path, adapters: Mapping[str, Path], port: int, caution: int
) -> list[str]:
    """`caution` indexes CAUTIONS. The user's options override all else."""
    options: dict[str, JsonValue] = {
        "host": "127.0.0.1",
        "port": port,
        "served_model_name": SERVED_NAME,
        "dtype": launch.entry.dtype,
        "max_model_len": launch.context,
        # Otherwise each model's own sampling defaults fill in what a request leaves out.
        "generation_config": "vllm",
        # Free whitespace can use up a whole reply.
        "structured_outputs_config": {"backend": "guidance", "disable_any_whitespace": True},
        "enable_prompt_tokens_details": True,
        "disable_uvicorn_access_log": True,
        "chat_template": launch.entry.chat_template,
        "trust_remote_code": launch.entry.trust_remote_code or None,
        "enable_sleep_mode": launch.may_sleep or None,
    }
    if launch.placement and (gpus := _gpus(launch)):
        options["gpu_memory_utilization"] = round(
            launch.placement.fraction * (1 - 0.03 * caution), 3
        )
        if not any(f"{kind}_parallel_size" in launch.options for kind in ("pipeline", "data")):
            options["tensor_parallel_size"] = len(gpus)
    if adapters:
        rank = max(weights["shape"].get("r", 16) for _, weights in launch.adapters.values())
        options |= {
            "enable_lora": True,
            "lora_modules": [f"{name}={path}" for name, path in adapters.items()],
            "max_loras": min(len(adapters), _ADAPTERS_PER_BATCH),
            "max_cpu_loras": len(adapters),
            "max_lora_rank": next((size for size in _LORA_RANKS if size >= rank), rank),
        }
    return ["serve", str(folder), *_flags(options | CAUTIONS[caution] | launch.options)]


def serve_environment(launch: Launch, executable: str, key: str) -> dict[str, str]:
    environment = {
        "VLLM_HOST_IP": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo",
        "NCCL_SOCKET_IFNAME": "lo",
        **os.environ,
        # vLLM runs build tools from its own environment, which may not be the active one.
        "PATH": os.pathsep.join([str(Path(executable).parent), os.environ.get("PATH", "")]),
        "VLLM_NO_USAGE_STATS": "1",
        "DO_NOT_TRACK": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "VLLM_API_KEY": key,
    }
    if gpus := _gpus(launch):
        environment["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
    if launch.may_sleep:
        environment["VLLM_SERVER_DEV_MODE"] = "1"
    return environment


def _gpus(launch: Launch) -> list[str]:
    return [card.uuid for card in launch.placement.cards if card.uuid] if launch.placement else []


def _flags(options: Mapping[str, JsonValue]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, list):
            flags += [f"--{flag}", *map(_argument, value)]
        elif value is not None:
            flags += [f"--{flag}", _argument(value)]
    return flags


def _argument(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value)
