"""The thread that loads a model, answers calls with it and frees it."""

import asyncio
import logging
import threading
import traceback
from concurrent.futures import Future
from pathlib import Path
from queue import SimpleQueue

from debate.config import Model
from debate.serving.embedded.call import Call
from debate.serving.engine import EngineDeadError, OnDelta
from debate.serving.messages import Reply, Request

log = logging.getLogger(__name__)


class Stopped(BaseException):
    """Unwinds the model's thread, past any library's `except Exception`."""


class Worker(threading.Thread):
    """An `Engine`. Only the thread's own stack refers to the model, so its end frees it."""

    def __init__(self, folder: Path, model: Model) -> None:
        super().__init__(name=f"embedded {model.name}", daemon=True)
        self._folder = folder
        self._model = model
        self._inbox: SimpleQueue[Call | None] = SimpleQueue()
        self._open_calls: set[Call] = set()
        self._lock = threading.Lock()
        self._death: str | None = None
        self.loaded: Future[None] = Future()
        self._freed: Future[None] = Future()
        for future in (self.loaded, self._freed):
            future.set_running_or_notify_cancel()  # A cancelled waiter then leaves it alone.

    async def generate(self, request: Request, on_delta: OnDelta | None = None) -> Reply:
        call = Call(request, on_delta)
        with self._lock:
            if self._death:
                raise EngineDeadError(self._death)
            self._open_calls.add(call)
        self._inbox.put(call)
        try:
            return await call.reply
        finally:
            with self._lock:
                self._open_calls.remove(call)

    async def stop(self) -> None:
        self._die(f"{self._model.name} was stopped")
        self._inbox.put(None)
        await asyncio.wrap_future(self._freed)

    def run(self) -> None:
        try:
            self._serve()
        except Stopped:
            pass
        except Exception as error:
            # Only text leaves this block, since a traceback would keep the weights alive.
            log.debug("%s", traceback.format_exc())
            what = "failed" if self.loaded.done() else "cannot be loaded"
            self._die(f"{self._model.name} {what}: {str(error).strip() or repr(error)}")
        if not self.loaded.done():
            self.loaded.set_exception(EngineDeadError(self._death))
        try:
            from debate.serving.embedded.device import release_memory

            release_memory()
        finally:
            self._freed.set_result(None)

    def _serve(self) -> None:
        from debate.serving.embedded.decoder import Decoder
        from debate.serving.embedded.loading import load

        decoder = Decoder(*load(self._folder, self._model, self._leave_if_stopped))
        self.loaded.set_result(None)
        while True:
            while not (decoder.busy and self._inbox.empty()):
                call = self._inbox.get()
                if call is None:
                    return
                decoder.add(call)
            decoder.step()

    def _leave_if_stopped(self, *_: object) -> None:
        if self._death and threading.current_thread() is self:
            raise Stopped

    def _die(self, cause: str) -> None:
        with self._lock:
            self._death = self._death or cause
            for call in self._open_calls:
                call.fail(EngineDeadError(self._death))
