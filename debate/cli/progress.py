"""Progress bars on a terminal, and an occasional line anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, TaskID, TextColumn
from rich.progress import Progress as Bars
from rich.table import Column

from debate.cli.output import notice
from debate.serving.progress import Progress
from debate.text.terminal import printable

_LINE_EVERY_SECONDS = 30


@contextmanager
def showing_progress() -> Iterator[Progress]:
    bars = Bars(
        TextColumn("{task.description}", markup=False, table_column=Column(max_width=40)),
        BarColumn(bar_width=None),
        TextColumn("{task.fields[status]}"),
        console=Console(stderr=True),
        disable=not sys.stderr.isatty(),
        refresh_per_second=2,
    )
    tasks: dict[str, TaskID] = {}
    began: dict[str, float] = {}
    printed: dict[str, float] = {}

    def show(phase: str, done: int, total: int, tokens: int) -> None:
        now = time.monotonic()
        status = _status(done, total, tokens, now - began.setdefault(phase, now))
        if not bars.disable:
            if phase not in tasks:
                tasks[phase] = bars.add_task(printable(phase), status="")
            bars.update(tasks[phase], completed=done, total=total, status=status)
        elif done == total or now - printed.setdefault(phase, now) > _LINE_EVERY_SECONDS:
            printed[phase] = now
            notice(f"{phase}: {status}")

    if not bars.disable:
        bars.start()
    try:
        yield show
    finally:
        if not bars.disable:
            bars.stop()


def _status(done: int, total: int, tokens: int, seconds: float) -> str:
    counts = f"{done:,}/{total:,}"
    if not done or not seconds:
        return counts
    left = seconds * (total - done) / done
    clock = f"{_clock(left)} left" if done < total else f"took {_clock(seconds)}"
    return f"{counts}, {tokens / seconds:,.0f} tokens/s, {clock}"


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
