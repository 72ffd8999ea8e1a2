"""Stands in for the vllm executable. Like the real one, it has a worker that ignores SIGTERM.

It appends each start to FAKE_VLLM_STARTS. A model's config.json may ask for a fault.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from aiohttp import web

from tests.standin import StandIn, failure

WORKER = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(120)"


def install(folder, monkeypatch):
    """Makes this the vLLM that runs will find. Returns a function that lists its starts."""
    executable, starts = folder / "vllm", folder / "starts.jsonl"
    root = Path(__file__).parents[1]
    executable.write_text(
        f'#!/bin/sh\ncd "{root}"\nexec "{sys.executable}" -m tests.fake_vllm "$@"\n'
    )
    executable.chmod(0o755)
    starts.touch()
    monkeypatch.setenv("DEBATE_VLLM", str(executable))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("FAKE_VLLM_STARTS", str(starts))
    return lambda: [json.loads(line) for line in starts.read_text().splitlines()]


def checkpoint(folder, **config):
    """A folder that passes for a model."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps({"max_position_embeddings": 8192, **config}))
    (folder / "chat_template.jinja").write_text("{{ messages }}")
    (folder / "model.safetensors").write_text(folder.name)
    return str(folder)


def serve(arguments):
    folder = Path(arguments[1])
    faults = json.loads((folder / "config.json").read_text())
    worker = subprocess.Popen([sys.executable, "-S", "-c", WORKER])
    start = {
        "model": folder.name,
        "arguments": arguments,
        "pids": [os.getpid(), worker.pid],
        "gpus": os.environ["CUDA_VISIBLE_DEVICES"],
        "telemetry_off": os.environ.get("VLLM_NO_USAGE_STATS"),
    }
    with open(os.environ["FAKE_VLLM_STARTS"], "a") as starts:
        print(json.dumps(start), file=starts)
    if "fails_with" in faults and faults.get("unless") not in arguments:
        print(f"(EngineCore pid=1) ERROR [core.py:1] {faults['fails_with']}")
        sys.exit("RuntimeError: Engine core initialization failed. See root cause above.")

    def answer(body):
        if len(server.requests) > faults.get("dies_after", 10**9):
            os._exit(1)
        if asleep:
            return failure(400, "asleep")
        weights = (folder / "model.safetensors").read_text()
        return server.usual({**body, "model": weights + body["model"]})

    async def sleep_or_wake(request):
        asleep[:] = [True] if request.path == "/sleep" else []
        return web.Response(status=200 if "--enable-sleep-mode" in arguments else 404)

    server = StandIn(script=answer, delay=faults.get("delay", 0))
    app, asleep = server.app(), []
    app.router.add_post("/{route:sleep|wake_up}", sleep_or_wake)
    host, port = (arguments[arguments.index(flag) + 1] for flag in ("--host", "--port"))
    web.run_app(app, host=host, port=int(port), shutdown_timeout=0.1)


if __name__ == "__main__":
    serve(sys.argv[1:])
