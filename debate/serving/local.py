"""Starting engines on the machine that this code runs on, which may be a node of a cluster."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import psutil

from debate.errors import DebateError
from debate.serving.blocking import in_thread
from debate.serving.engine import Engine, EngineDeadError, Launcher
from debate.serving.launch import Launch
from debate.serving.placement.cards import LOCAL, Host, find_cards
from debate.serving.vllm.command import find_vllm
from debate.serving.vllm.launcher import VllmLauncher
from debate.serving.weights import fetch


class Node(Protocol):
    """A machine that engines can be placed on."""

    async def describe(self) -> Host: ...

    async def download(self, launch: Launch) -> object: ...

    def launcher(self, launch: Launch) -> Launcher: ...


@dataclass(frozen=True)
class LocalNode:
    name: str = LOCAL

    async def describe(self) -> Host:
        cards, vllm = find_cards(self.name), find_vllm()
        # Naming an executable is how a build for other hardware is chosen.
        can_run = cards[0].uuid is not None or bool(os.environ.get("DEBATE_VLLM"))
        return Host(cards, psutil.virtual_memory().available, vllm, bool(vllm) and can_run)

    async def download(self, launch: Launch) -> tuple[Path, dict[str, Path]]:
        """The folders of the model and of its adapters."""

        def folders() -> tuple[Path, dict[str, Path]]:
            adapters = {name: fetch(*adapter) for name, adapter in launch.adapters.items()}
            return fetch(launch.entry, launch.weights), adapters

        try:
            return await in_thread(folders)
        except DebateError as error:
            raise EngineDeadError(str(error)) from None

    def launcher(self, launch: Launch) -> Launcher:
        return _LocalLauncher(self, launch)


class _LocalLauncher:
    def __init__(self, node: LocalNode, launch: Launch) -> None:
        self._node = node
        self._launch = launch
        self._launcher: Launcher | None = None

    async def start(self) -> Engine:
        # Asked at every start, since a folder may have been overwritten meanwhile.
        folder, adapters = await self._node.download(self._launch)
        if self._launcher is None:
            if self._launch.engine == "vllm":
                self._launcher = VllmLauncher(self._launch, folder, adapters)
            else:
                from debate.serving.embedded.launcher import EmbeddedLauncher

                self._launcher = EmbeddedLauncher(folder, self._launch.entry)
        return await self._launcher.start()

    async def stop(self, *, sleep: bool = False) -> None:
        if self._launcher is not None:
            await self._launcher.stop(sleep=sleep)
