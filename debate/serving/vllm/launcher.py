"""Starting and stopping one vLLM server."""

import asyncio
import logging
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from debate.serving.engine import (
    EngineDeadError,
    OnDelta,
    OutOfMemoryError,
    RetryableError,
    TimedOutError,
)
from debate.serving.http import HttpEngine
from debate.serving.launch import Launch
from debate.serving.messages import Reply, Request
from debate.serving.vllm import watchdog
from debate.serving.vllm.command import (
    CAUTIONS,
    SERVED_NAME,
    find_vllm,
    serve_arguments,
    serve_environment,
)

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_SHORT_OF_MEMORY = re.compile(
    "out of memory|OutOfMemory|Free memory on|No available memory|KV cache"
)
_EXCEPTION = re.compile(r"(?:^|[\s.])(\w*(?:Error|Exception)(?:: .+)|error: .+)")
_POINTS_ELSEWHERE = re.compile("See root cause|See stack trace|initialization failed")


class VllmLauncher:
    """Also the engine: a failed call is checked against the process, to tell death from a blip."""

    def __init__(self, launch: Launch, folder: Path, adapters: Mapping[str, Path]) -> None:
        self._launch = launch
        self._folder = folder
        self._adapters = adapters
        card = launch.placement.cards[0] if launch.placement else None
        name = f"vllm-{launch.entry.name}" + (f"-{card.label}" if card and card.uuid else "")
        self._log = launch.logs / f"{re.sub(r'[^A-Za-z0-9._-]', '_', name)}.log"
        self._log_start = 0
        self._caution = 0
        self._process: subprocess.Popen[bytes] | None = None
        self._http: HttpEngine | None = None

    async def start(self) -> "VllmLauncher":
        patience = self._launch.serving.start_timeout
        if self._process and self._http and await self._http.answers("POST", "wake_up", patience):
            return self
        while True:
            await self.stop()
            try:
                await self._start_process()
            except OutOfMemoryError:
                if self._caution + 1 == len(CAUTIONS):
                    raise
                self._caution += 1
                logger.warning(
                    "%s ran out of memory; trying smaller batches.", self._launch.entry.name
                )
            else:
                return self

    async def _start_process(self) -> None:
        launch, executable, key = self._launch, str(find_vllm()), secrets.token_urlsafe()
        port = _free_port()
        arguments = serve_arguments(launch, self._folder, self._adapters, port, self._caution)
        self._log.parent.mkdir(parents=True, exist_ok=True)
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen(
                [sys.executable, "-I", watchdog.__file__, executable, *arguments],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=subprocess.STDOUT,
                env=serve_environment(launch, executable, key),
                start_new_session=True,
            )
        url = f"http://127.0.0.1:{port}/v1"
        self._http = HttpEngine(
            url, SERVED_NAME, key=key, timeout=launch.serving.timeout, ours=True
        )

        deadline = time.monotonic() + launch.serving.start_timeout
        # It binds its port long before it is ready.
        while not await self._http.answers("GET", "health", patience=2):
            if self._process.poll() is not None:
                cause = self._cause()
                failure = OutOfMemoryError if _SHORT_OF_MEMORY.search(cause) else EngineDeadError
                raise failure(f"vLLM failed to start: {cause}")
            if time.monotonic() > deadline:
                raise EngineDeadError(
                    f"vLLM was not ready within serving.start_timeout: {self._cause()}"
                )
            await asyncio.sleep(_POLL_SECONDS)

    async def generate(self, request: Request, on_delta: OnDelta | None = None) -> Reply:
        process, http = self._process, self._http
        if process is None or http is None:
            raise EngineDeadError("vLLM has been stopped")
        try:
            return await http.generate(request, on_delta)
        except TimedOutError:
            raise EngineDeadError(
                f"vLLM hung: no reply within serving.timeout. See {self._log}"
            ) from None
        except RetryableError:
            if process.poll() is None and await http.answers("GET", "health", patience=60):
                raise
            raise EngineDeadError(f"vLLM died: {self._cause()}") from None

    async def stop(self, *, sleep: bool = False) -> None:
        # Level 1 parks the weights in main memory. Level 2 would need them reloaded.
        patience, http = self._launch.serving.timeout, self._http
        if (
            sleep
            and self._process
            and http
            and await http.answers("POST", "sleep?level=1", patience)
        ):
            return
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
