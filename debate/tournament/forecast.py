"""What a run would do, for --dry-run."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from debate.config import Experiment
from debate.serving.placement.preview import Preview, preview
from debate.serving.session import Session
from debate.serving.tokens import typical_tokens
from debate.store.manifest import Entrant, Manifest
from debate.text.words import count_words
from debate.tournament.entrants import Contestant, Panelist
from debate.tournament.plan import Plan

_REASONS_TOKENS = 70
_WINNER_TOKENS = 8
_SHARES_WITH_REASONS = {"none": 0.0, "once": 0.5, "both": 1.0}
_SPEECH_SETTINGS = {
    "seed": True,
    "format": True,
    "language": True,
    "prompts": {"speech", "continue"},
}
_JUDGE_SETTINGS = {
    "seed": True,
    "judging": {"rubric", "max_tokens"},
    "prompts": {"judge", "reason", "conclude", "normalise"},
}


@dataclass(frozen=True)
class Workload:
    """Counts are speeches or verdicts. A short speech or a thinking judge takes further calls."""

    model: str
    role: Literal["contestant", "judge"]
    engine: str
    reused: int
    new: int
    prompt_tokens: int
    completion_tokens: int
    why: str


@dataclass(frozen=True)
class Forecast:
    motions: int
    debates: int
    workloads: list[Workload]
    placement: Preview
    """For the last turn and the judging."""


def forecast(plan: Plan, session: Session, before: Manifest | None) -> Forecast:
    """Call this after replaying the plan against the log."""
    motions = plan.schedule.motions()
    lengths = sorted(motions.values(), key=lambda motion: len(motion[0]) + len(motion[1]))
    motion, info = lengths[len(lengths) // 2]
    turn_words = [sum(turn.words) / 2 for turn in plan.experiment.format]
    due = plan.transcripts.speeches_due()

    def speaking(contestant: Contestant) -> Workload:
        speaker, entrant = contestant.speaker, contestant.entrant
        reused, new = due.get(entrant.id, (0, 0))
        frame = count_words(speaker.prompt(motion, info, "pro", 0, []))
        history = sum(2 * sum(turn_words[:turn]) for turn in range(len(turn_words)))
        read = typical_tokens(frame + history / len(turn_words))
        written = typical_tokens(sum(turn_words) / len(turn_words)) + (speaker.model.thinking or 0)
        why = _why(entrant, "contestant", plan.experiment, before) if new else "all stored"
        engine = session.launchers.engine_for(speaker.model)
        return Workload(
            entrant.name, "contestant", engine, reused, new, new * read, new * written, why
        )

    def judging(panelist: Panelist) -> Workload:
        judge, entrant = panelist.judge, panelist.entrant
        new = session.missing[judge.model] + 2 * plan.transcripts.count("NOT played")
        reused = 2 * plan.transcripts.count("forfeit IS NULL") - new
        frame = count_words(judge.brief.showings(motion, "", "", info=info)[0].prompt)
        read = typical_tokens(frame + 2 * sum(turn_words))
        reasons = round(_SHARES_WITH_REASONS[judge.brief.reasons] * _REASONS_TOKENS)
        written = _WINNER_TOKENS + reasons + (judge.model.thinking or 0)
        why = _why(entrant, "judge", plan.experiment, before) if new else "all stored"
        engine = session.launchers.engine_for(judge.model)
        return Workload(entrant.name, "judge", engine, reused, new, new * read, new * written, why)

    workloads = [*map(speaking, plan.contestants), *map(judging, plan.panel)]
    models = [c.speaker.model for c in plan.contestants] + [p.judge.model for p in plan.panel]
    backlogs: dict[tuple[str, bool], float] = defaultdict(float)
    for model, work in zip(models, workloads, strict=True):
        if work.new and model.weights:
            jobs = work.new / (2 if work.role == "judge" else len(turn_words))
            backlogs[model.server, work.role == "judge"] += jobs / session.pool.batch(model)
    # A model with both roles writes last and judges first, as in a real run.
    order = sorted(backlogs, key=lambda key: (key[1], ((key[0], not key[1]) in backlogs) != key[1]))
    placement = preview(session.launchers.board, [(s, backlogs[s, f], f) for s, f in order])
    return Forecast(
        plan.transcripts.count_motions(), plan.transcripts.count(), workloads, placement
    )


def _why(entrant: Entrant, role: str, experiment: Experiment, before: Manifest | None) -> str:
    if before is None:
        return "new run"
    earlier = before.judges if role == "judge" else before.contestants
    if any(old.id == entrant.id for old in earlier):
        return "debates added, changed or unfinished"
    old = next((old for old in earlier if old.name == entrant.name), None)
    if old is None:
        return f"new {role}"
    changed = ["model"] if old.fingerprint != entrant.fingerprint else []
    shared = _JUDGE_SETTINGS if role == "judge" else _SPEECH_SETTINGS
    then = before.experiment.model_dump(include=shared) | old.settings  # type: ignore[arg-type]
    now = experiment.model_dump(include=shared) | entrant.settings  # type: ignore[arg-type]
    changed += sorted(key for key in then.keys() | now.keys() if then.get(key) != now.get(key))
    return f"{', '.join(changed) or 'normaliser'} changed"
