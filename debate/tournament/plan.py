"""From a config to a stored schedule. Nothing here calls a model."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

from debate.config import Config, Experiment, Model
from debate.errors import DebateError
from debate.serving.launchers import Need
from debate.serving.session import Session
from debate.store.manifest import Manifest, find_manifest, write_manifest
from debate.store.schedule import Schedule
from debate.store.transcripts import Transcripts
from debate.tournament.adaptive_rounds import Rounds
from debate.tournament.entrants import Contestant, Panelist, enter_contestant, enter_judge
from debate.tournament.fixtures import Fixtures
from debate.tournament.pinning import has_own_contestants, pin_experiment

SMOKE_MOTIONS = 2


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    contestants: Sequence[Contestant]
    panel: Sequence[Panelist]
    schedule: Schedule
    transcripts: Transcripts
    rounds: Rounds | None = None
    """Set for an adaptive run."""

    def needs(self) -> list[Need]:
        """Only models with work left, so that a finished run needs none of them."""
        motions = self.rounds.motions if self.rounds else self.schedule.motions().values()
        motion, info = max(motions, key=lambda m: len(m[0]) + len(m[1]))
        unplayed = self.transcripts.count("NOT played") if self.contestants else 0
        due = self.transcripts.speeches_due() if unplayed else {}
        needs = [
            contestant.speaker.need(motion, info)
            for contestant in self.contestants
            if due.get(contestant.entrant.id, (0, 0))[1]
        ]
        words = 2 * sum(turn.words[1] for turn in self.experiment.format)
        for panelist in self.panel:
            if unplayed or self.transcripts.unscored(panelist.entrant.id):
                needs += panelist.judge.needs(motion, info, words, self.experiment.language)
        return needs


def plan_tournament(
    db: sqlite3.Connection,
    session: Session,
    config: Config,
    added_judges: Sequence[Model],
    *,
    smoke: bool,
) -> Plan:
    before = find_manifest(db)
    if before and not has_own_contestants(db):
        raise DebateError(
            "This run was pulled, so it cannot be resumed. Add judges to it with `debate judge`, "
            "or choose another folder with --out."
        )
    entries = [*config.judges, *added_judges]
    helpers = [config.normaliser] if config.normaliser else []
    models = iter(session.identify([*config.contestants, *entries, *helpers]))
    speakers = [next(models) for _ in config.contestants]
    judges = [next(models) for _ in entries]
    normaliser = next(models, None)
    experiment, motions = pin_experiment(db, config)
    if experiment.adaptive:
        # Readers work out from the ceiling how many looks the intervals must allow for.
        ceiling = experiment.motions.model_copy(update={"count": len(motions)})
        experiment = experiment.model_copy(update={"motions": ceiling})

    names = [entry.name for entry in config.contestants]
    contestants = [enter_contestant(db, model, experiment, names) for model in speakers]
    names = [entry.name for entry in entries]
    panel = [enter_judge(db, model, experiment, names, normaliser) for model in judges]

    manifest = Manifest(
        experiment=experiment,
        contestants=tuple(contestant.entrant for contestant in contestants),
        judges=tuple(panelist.entrant for panelist in panel),
        version=version("debate-league"),
    )
    write_manifest(db, manifest)

    fixtures = Fixtures(db, experiment, contestants, motions)
    rounds = None
    if experiment.adaptive:
        rounds = Rounds(db, fixtures, experiment.adaptive)
        rounds.resume(was_fixed=before is not None and before.experiment.adaptive is None)
        if not smoke:
            rounds.advance()
    else:
        fixtures.make_current(fixtures.deal(len(motions)))
    only = fixtures.motion_ids[:SMOKE_MOTIONS] if smoke else ()
    transcripts = Transcripts(db, len(experiment.format), only)
    return Plan(experiment, contestants, panel, Schedule(db), transcripts, rounds)
