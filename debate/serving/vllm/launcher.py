"""Starting and stopping one vLLM server."""

import asyncio
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from debate.config import Serving
from debate.serving.engine import EngineDeadError, OnDelta, RetryableError
from debate.serving.http import HttpEngine
from debate.serving.identity import Identified
from debate.serving.messages import Reply, Request
from debate.serving.vllm import watchdog
from debate.serving.vllm.command import SERVED_NAME, serve_arguments, serve_environment

_POLL_SECONDS = 0.1
_EXCEPTION = re.compile(r"(?:^|[\s.])(\w*(?:Error|Exception)(?:: .+)|error: .+)")
_POINTS_ELSEWHERE = re.compile("See root cause|See stack trace|initialization failed")


class VllmLauncher:
    """Also the engine: a failed call is checked against the process, to tell death from a blip."""

    def __init__(
        self,
        executable: str,
        model: Identified,
        folder: Path,
        *,
        context: int,
        serving: Serving,
        log: Path,
    ) -> None:
        self._executable = executable
        self._model = model
        self._folder = folder
        self._context = context
        self._serving = serving
        self._log = log
        self._log_start = 0
        self._process: subprocess.Popen[bytes] | None = None
        self._http: HttpEngine | None = None

    async def start(self) -> "VllmLauncher":
        port, key = _free_port(), secrets.token_urlsafe()
        arguments = serve_arguments(self._model, self._folder, port, self._context)
        self._log.parent.mkdir(parents=True, exist_ok=True)
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen(
                [sys.executable, "-I", watchdog.__file__, self._executable, *arguments],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=subprocess.STDOUT,
                env=serve_environment(self._executable, key),
                start_new_session=True,
            )
        url = f"http://127.0.0.1:{port}/v1"
        self._http = HttpEngine(url, SERVED_NAME, key=key, timeout=self._serving.timeout)
        self._http.is_vllm = True

        deadline = time.monotonic() + self._serving.start_timeout
        while not await self._http.is_healthy():
            if self._process.poll() is not None:
                raise EngineDeadError(f"vLLM failed to start: {self._cause()}")
            if time.monotonic() > deadline:
                raise EngineDeadError(
                    f"vLLM was not ready within serving.start_timeout: {self._cause()}"
                )
            await asyncio.sleep(_POLL_SECONDS)
        return self

    async def generate(self, request: Request, on_delta: OnDelta | None = None) -> Reply:
        process, http = self._process, self._http
        if process is None or http is None:
            raise EngineDeadError("vLLM has been stopped")
        try:
            return await http.generate(request, on_delta)
        except RetryableError:
            if process.poll() is None and await http.is_healthy(patience=60):
                raise
            raise EngineDeadError(f"vLLM died: {self._cause()}") from None

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None and process.stdin is not None:
            process.stdin.close()
            # The next server measures free memory as it starts, so these must be gone by then.
            deadline = time.monotonic() + 3 * watchdog.GRACE_SECONDS
            while _group_is_alive(process.pid) and time.monotonic() < deadline:
                if process.poll() is not None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                await asyncio.sleep(_POLL_SECONDS)
            process.poll()
        if self._http is not None:
            await self._http.close()

    def _cause(self) -> str:
        with self._log.open("rb") as log:
            log.seek(self._log_start)
            lines = log.read().decode(errors="replace").splitlines()
        return f"{root_cause(lines)}\n  Its log is {self._log}"


def root_cause(lines: list[str]) -> str:
    """vLLM's last error only points at an earlier one, and warnings may quote harmless ones."""
    causes = [
        found[1].strip()
        for line in lines
        if "WARNING" not in line
        and (found := _EXCEPTION.search(line))
        and not _POINTS_ELSEWHERE.search(line)
    ]
    if causes and "validation error" in causes[-1]:
        causes += [line.split("Value error, ")[1] for line in lines if "Value error, " in line]
    return (causes[-1] if causes else " | ".join(lines[-3:]) or "it printed nothing")[:1000]


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _group_is_alive(group: int) -> bool:
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == group and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                return True
    return False
