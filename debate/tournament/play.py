"""Making whatever speeches and verdicts a plan still lacks."""

from collections import defaultdict
from collections.abc import Coroutine, Sequence
from typing import Any

from debate.serving.blocking import together
from debate.serving.engine import EngineDeadError
from debate.serving.log import Caller
from debate.serving.probation import Probation
from debate.serving.session import Session
from debate.store.transcripts import SIDES, Said, Side, Slot
from debate.tournament.docket import Docket
from debate.tournament.entrants import Contestant, Panelist
from debate.tournament.plan import Plan

PROBATION_DEBATES = 10


class Tournament:
    def __init__(self, plan: Plan, session: Session) -> None:
        self._plan = plan
        self._session = session
        self._transcripts = plan.transcripts
        self._motions = plan.schedule.motions()
        self._contestants = {contestant.entrant.id: contestant for contestant in plan.contestants}
        self._dockets: list[Docket] = []

    async def play(self) -> None:
        """Turn by turn, so that a model loads at most once for each. Judges join the last turn."""
        last = len(self._plan.experiment.format) - 1
        speakers = [contestant.speaker.model for contestant in self._plan.contestants]
        if self._plan.rounds:
            self._session.pool.expect_back([*speakers, *(p.judge.model for p in self._plan.panel)])
        elif last:
            self._session.pool.expect_back(speakers)
        for turn in range(last):
            await together(*self._writers(turn))

        expected = self._transcripts.count("NOT played") if self._contestants else 0
        panel = sorted(self._plan.panel, key=lambda p: not self._also_speaks(p))
        unscored = [self._transcripts.unscored(panelist.entrant.id) for panelist in panel]
        self._dockets = [Docket(ready, expected) for ready in unscored]
        writers = self._writers(last)
        writing = len(writers)

        async def write(writer: Coroutine[Any, Any, None]) -> None:
            nonlocal writing
            await writer
            writing -= 1
            if not writing:
                self._close_dockets()

        if not writers:
            self._close_dockets()
        # Writers ask for room first, so a judge never holds what a writer is waiting for.
        await together(*map(write, writers), *map(self._judge, panel, self._dockets))

    def _close_dockets(self) -> None:
        for docket in self._dockets:
            docket.close()

    def _also_speaks(self, panelist: Panelist) -> bool:
        server = panelist.judge.model.server
        return any(c.speaker.model.server == server for c in self._plan.contestants)

    def _writers(self, turn: int) -> list[Coroutine[Any, Any, None]]:
        """One for each model, however many contestants it plays."""
        by_server: dict[str, list[Slot]] = defaultdict(list)
        for slot in self._transcripts.missing_speeches(turn) if self._contestants else ():
            by_server[self._contestants[slot.entrant].speaker.model.server].append(slot)
        judging = {panelist.judge.model.server for panelist in self._plan.panel}

        def saves_a_load(slots: list[Slot]) -> tuple[bool, bool]:
            model = self._contestants[slots[0].entrant].speaker.model
            return not self._session.pool.is_resident(model), model.server in judging

        return [self._write(turn, slots) for slots in sorted(by_server.values(), key=saves_a_load)]

    async def _write(self, turn: int, slots: Sequence[Slot]) -> None:
        entrants = sorted({slot.entrant for slot in slots})
        speakers = [self._contestants[entrant] for entrant in entrants]

        def share_time(seconds: float) -> None:
            for entrant in entrants:
                self._plan.schedule.add_time(entrant, seconds / len(entrants))

        names = ", ".join(speaker.entrant.name for speaker in speakers)
        phase = f"{self._plan.experiment.format[turn].name.capitalize()} by {names}"
        await self._session.work(phase, [speakers[0].speaker.model], slots, self._speak, share_time)

    async def _speak(self, slot: Slot) -> None:
        contestant: Contestant = self._contestants[slot.entrant]
        speaker, experiment = contestant.speaker, self._plan.experiment
        said = self._transcripts.said(slot.debate) if slot.turn else []
        prompt = speaker.prompt(*self._motions[slot.motion], slot.side, slot.turn, said)
        draw = ("speech", experiment.seed, contestant.seat, slot.side, slot.turn, slot.debate)
        caller = Caller(self._session.log, speaker.model, draw)
        speech = await speaker.deliver(caller, prompt, slot.side, experiment.format[slot.turn])
        for debate in self._transcripts.add_speech(slot, speech, caller.cost):
            for docket in self._dockets:
                docket.add(slot.motion, debate)

    async def _judge(self, panelist: Panelist, docket: Docket) -> None:
        judge, entrant = panelist.judge, panelist.entrant.id
        # A proven judge's retries are all hard cases, and say nothing about the rest.
        proven = self._transcripts.has_scored(entrant, PROBATION_DEBATES // 2)
        probation = Probation(0 if proven else PROBATION_DEBATES)

        async def hear(job: tuple[int, int]) -> None:
            (motion, info), debate = self._motions[job[0]], job[1]
            said = self._transcripts.said(debate)
            pro, con = (self._case(said, side) for side in SIDES)
            showings = judge.brief.showings(motion, pro, con, info=info)
            hearing = await judge.hear(
                self._session.log, ("verdict", panelist.seat, debate), showings
            )
            if isinstance(hearing.failure, EngineDeadError):
                raise hearing.failure
            scored = hearing.decision.score is not None
            error = None if scored else "the call failed" if hearing.failure else "unreadable reply"
            self._transcripts.add_judgement(entrant, debate, hearing.decision, hearing.cost, error)
            if hearing.failure:
                raise hearing.failure
            probation.record(hearing.unreadable)

        await self._session.work(
            f"Judging by {panelist.entrant.name}",
            judge.models,
            docket,
            hear,
            lambda seconds: self._plan.schedule.add_time(entrant, seconds),
        )

    def _case(self, said: list[Said], side: Side) -> str:
        """All that one side said."""
        turns = self._plan.experiment.format
        if len(turns) == 1:
            return next(speech.text for speech in said if speech.side == side)
        return "\n\n".join(f"[{turns[s.turn].name}]\n{s.text}" for s in said if s.side == side)
