"""Doing what probes have left to ask, each model's share in one visit."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from debate.errors import DebateError
from debate.probes.shelf import Shelf
from debate.serving.blocking import together
from debate.serving.launchers import Need
from debate.serving.session import Session

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Errand:
    phase: str
    need: Need
    jobs: Sequence[Any]
    do: Callable[[Any], Awaitable[None]]


@dataclass(frozen=True)
class Agenda:
    """The errands put what they find on the shelves."""

    shelves: list[Shelf[Any]] = field(default_factory=list)
    errands: list[Errand] = field(default_factory=list)

    def __add__(self, other: "Agenda") -> "Agenda":
        return Agenda(self.shelves + other.shelves, self.errands + other.errands)


async def carry_out(session: Session, agenda: Agenda, problems: Sequence[str]) -> None:
    """A model that cannot be served joins `session.problems`, and the others are still asked."""
    problems, ready = list(problems), []
    for errand in (errand for errand in agenda.errands if errand.jobs):
        try:
            await session.launchers.check([errand.need])
            ready.append(errand)
        except DebateError as error:
            problems.append(str(error))
    for problem in dict.fromkeys(problems):
        logger.warning("%s", problem)
        session.problems.append(problem)

    ready.sort(key=lambda e: (not session.pool.is_resident(e.need.model), e.need.model.server))
    try:
        await together(*(session.work(e.phase, [e.need.model], e.jobs, e.do) for e in ready))
    finally:
        for shelf in agenda.shelves:
            shelf.save()
