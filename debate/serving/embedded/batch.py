"""Deciding which rows' tokens go into each forward pass."""

from collections import deque

import torch

from debate.serving.embedded.attention import Span
from debate.serving.embedded.device import Room
from debate.serving.embedded.row import Row
from debate.serving.embedded.slots import Slots

MAX_ROWS = 64
_HEADROOM = 512
"""How far ahead a row's slot is sized, since few replies use a large allowance in full."""
_LENGTH_STEP = 64
_SMALLEST_STEP = 32


class Batch:
    """A `Runner`. Rows join and leave between passes, and a long prompt takes several."""

    def __init__(self, slots: Slots, room: Room) -> None:
        self._slots = slots
        self._room = room
        self.context = min(slots.context, room.free_bytes // slots.token_bytes)
        self._running: dict[Row, int] = {}
        self._queue: deque[Row] = deque()
        self._free = [0]
        """Slots without a row, longest idle first."""
        self._max_rows, self._step_tokens = MAX_ROWS, room.step_tokens

    def forward(self, rows: list[Row]) -> tuple[list[Row], torch.Tensor]:
        self._update(rows)
        self._make_room()
        spans: dict[Row, Span] = {}
        left = self._step_tokens - len(self._running)
        for row, slot in sorted(self._running.items(), key=lambda item: item[1]):
            spans[row] = self._span(row, slot, 1 + max(left, 0))
            left -= len(spans[row].tokens) - 1
        while left > 0 and self._free and self._queue:
            if _need(self._queue[0]) > self._slots.length:
                break
            row = self._queue.popleft()
            spans[row] = self._admit(row, left)
            left -= len(spans[row].tokens)
        due = {
            number: row
            for number, (row, span) in enumerate(spans.items())
            if span.start + len(span.tokens) == len(row.tokens)
        }
        return list(due.values()), self._slots.forward(list(spans.values()), list(due))

    def shrink(self) -> Row | None:
        hopeless = self._max_rows == 1 and self._step_tokens <= _SMALLEST_STEP
        self._max_rows = max(1, min(self._max_rows, len(self._running) or len(self._queue)) // 2)
        self._step_tokens = max(_SMALLEST_STEP, self._step_tokens // 2)
        self._evict_beyond(0)
        self._slots.reshape(1, 1, kept=[])
        self._free = [0]
        if not hopeless:
            return None
        # That row was the cause, so the others get the full batch back.
        self._max_rows, self._step_tokens = MAX_ROWS, self._room.step_tokens
        return self._queue.popleft()

    def _update(self, rows: list[Row]) -> None:
        live = set(rows)
        self._free += [self._running.pop(row) for row in list(self._running) if row not in live]
        self._queue = deque(row for row in self._queue if row in live)
        if not self._queue:
            # Sorting puts shared prefixes side by side. Later arrivals cannot jump this queue.
            arrived = (row for row in rows if row not in self._running)
            self._queue.extend(sorted(arrived, key=lambda row: row.tokens))

    def _make_room(self) -> None:
        """Trades the slots' number against their length, within the memory allowed."""
        slots = self._slots
        rows = [*self._running, *self._queue][: self._max_rows]
        length = -(-max(map(_need, rows)) // _LENGTH_STEP) * _LENGTH_STEP
        affordable = max(1, self._room.cache_bytes // (slots.token_bytes * length))
        wanted = max(len(slots.tokens), 1 << (len(rows) - 1).bit_length())
        count = min(affordable, self._max_rows, wanted)
        outgrown = any(len(row.tokens) > slots.length for row in self._running)
        blocked = self._queue and _need(self._queue[0]) > slots.length
        if outgrown or count > len(slots.tokens) or (blocked and count > len(self._running)):
            self._evict_beyond(count)
            slots.reshape(count, length, [*self._running.values(), *reversed(self._free)][:count])
            self._running = {row: slot for slot, row in enumerate(self._running)}
            self._free = sorted(
                range(len(self._running), count), key=lambda slot: bool(slots.tokens[slot])
            )

    def _evict_beyond(self, count: int) -> None:
        """The newest rows go back to the queue, and later read their tokens again."""
        while len(self._running) > count:
            self._queue.appendleft(self._running.popitem()[0])

    def _admit(self, row: Row, most: int) -> Span:
        # The last token is always run, for its logits.
        donor, shared = self._slots.best_prefix(row.tokens[:-1])
        in_place = donor in self._free and 2 * shared > len(self._slots.tokens[donor])
        slot = self._running[row] = donor if in_place else self._free[0]
        self._free.remove(slot)
        self._slots.tokens[slot] = row.tokens[:shared]
        if row.cached_tokens is None:
            row.cached_tokens = min(shared, row.prompt_length)
        span = self._span(row, slot, most)
        span.donor = donor if shared and donor != slot else None
        return span

    def _span(self, row: Row, slot: int, most: int) -> Span:
        held = self._slots.tokens[slot]
        span = Span(slot, len(held), row.tokens[len(held) : len(held) + most])
        held += span.tokens
        return span


def _need(row: Row) -> int:
    return min(row.limit, len(row.tokens) + _HEADROOM)
