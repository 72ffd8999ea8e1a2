"""The event loop's side of the embedded engine. Nothing here imports torch."""

import asyncio
from pathlib import Path

from debate.config import Model
from debate.serving.embedded.worker import Worker
from debate.serving.engine import Engine


class EmbeddedLauncher:
    """Runs the model whose weights are in `folder` on a thread of this process."""

    def __init__(self, folder: Path, model: Model) -> None:
        self._folder = folder
        self._model = model
        self._worker: Worker | None = None

    async def start(self) -> Engine:
        await self.stop()
        self._worker = worker = Worker(self._folder, self._model)
        worker.start()
        await asyncio.wrap_future(worker.loaded)
        return worker

    async def stop(self, *, sleep: bool = False) -> None:
        if self._worker is not None:
            await self._worker.stop()
            self._worker = None
