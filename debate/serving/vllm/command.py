"""The command line and environment of a vLLM server."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from pydantic import JsonValue

from debate.errors import DebateError
from debate.serving.identity import Identified

SERVED_NAME = "model"


def find_vllm() -> str | None:
    """DEBATE_VLLM if it is set, or else the vllm beside this Python or on PATH."""
    if named := os.environ.get("DEBATE_VLLM"):
        if found := shutil.which(os.path.expanduser(named)):
            return found
        raise DebateError(f"DEBATE_VLLM is {named}, which is not an executable.")
    return shutil.which("vllm", path=Path(sys.executable).parent) or shutil.which("vllm")


def serve_arguments(model: Identified, folder: Path, port: int, context: int) -> list[str]:
    options: dict[str, JsonValue] = {
        "host": "127.0.0.1",
        "port": port,
        "served_model_name": SERVED_NAME,
        "dtype": model.entry.dtype,
        "max_model_len": context,
        # Otherwise each model's own sampling defaults fill in what a request leaves out.
        "generation_config": "vllm",
        # Free whitespace can use up a whole reply.
        "structured_outputs_config": {"backend": "guidance", "disable_any_whitespace": True},
        "enable_prompt_tokens_details": True,
        "disable_uvicorn_access_log": True,
        "chat_template": model.entry.chat_template,
        "trust_remote_code": model.entry.trust_remote_code or None,
    }
    return ["serve", str(folder), *_flags(options | model.vllm)]


def serve_environment(executable: str, key: str) -> dict[str, str]:
    return {
        "VLLM_HOST_IP": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo",
        **os.environ,
        # vLLM runs build tools from its own environment, which may not be the active one.
        "PATH": os.pathsep.join([str(Path(executable).parent), os.environ.get("PATH", "")]),
        "VLLM_NO_USAGE_STATS": "1",
        "DO_NOT_TRACK": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "VLLM_API_KEY": key,
    }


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
