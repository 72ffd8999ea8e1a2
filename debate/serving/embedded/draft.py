"""A reply's text while it is being written."""

import codecs

from debate.serving.answer import Answer
from debate.serving.messages import Request
from judges.thinking import CLOSE, OPEN


class Draft:
    def __init__(self, request: Request, thinking: bool) -> None:
        self.answer = Answer(request)
        self.answer.raw = OPEN if thinking else ""
        self._stops = [stop for stop in request.stop if stop]
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._streamed = 0
        self.stopped = False

    @property
    def thinking(self) -> bool:
        return self._answer_start() is None

    @property
    def answering(self) -> bool:
        start = self._answer_start()
        return start is not None and bool(self.answer.raw[start:].strip())

    def write(self, piece: bytes) -> None:
        """Adds to the text, and cuts it at a stop string. Thinking may quote those freely."""
        raw = self.answer.raw = self.answer.raw + self._decoder.decode(piece)
        if self._stops and (start := self._answer_start()) is not None:
            found = [at for stop in self._stops if (at := raw.find(stop, start)) >= 0]
            if found:
                self.answer.raw, self.stopped = raw[: min(found)], True

    def unstreamed(self, final: bool) -> str:
        """New text, short of an ending that may yet turn out to be a stop string."""
        held = 0 if final else max(map(len, self._stops), default=1) - 1
        text = self.answer.raw[self._streamed : max(0, len(self.answer.raw) - held)]
        self._streamed += len(text)
        return text

    def _answer_start(self) -> int | None:
        raw = self.answer.raw
        if not raw.lstrip().startswith(OPEN):
            return 0
        return raw.index(CLOSE) + len(CLOSE) if CLOSE in raw else None
