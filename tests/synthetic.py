"""Seeded debate runs with planted strengths and biases, as tables or as a run folder.

    build_run(tmp_path / "run", models=5, motions=30, text=True, forfeits=0.02)
    simulate(models=12, judges=[Judge(position=2.0), Judge(own=0, self_preference=1.0)]).tables

A run has `models * opponents * motions` debates for an even number of models, so
`models=50, motions=1000` gives 100,000. All effects are in log-odds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from debate.config.experiment import Experiment
from debate.store.manifest import Entrant, Manifest
from debate.store.restore import restore_run

_TOPICS = "taxes schools zoos borders unions cars prisons patents lotteries museums farms ports"
_VERBS = "ban subsidise nationalise regulate abolish expand privatise audit"
_FILLER = """the of and to a in that is it for we this not as with be on are by people public cost
harm benefit evidence policy rights freedom workers families government market future risk trust
because however therefore should would never always fair better worse clear real many few every"""


@dataclass(frozen=True)
class Judge:
    side: float = 0.0
    position: float = 0.8
    length: float = 0.0
    """For each unit of log(pro's words / con's words)."""
    own: int | None = None
    """The index of the contestant that is the same model."""
    self_preference: float = 0.0
    """For every contestant in the family of `own`."""
    noise: float = 0.7
    sharpness: float = 1.0
    """Multiplies what it sees in the speeches: 0 is a judge that reads nothing."""
    logprobs: bool = True


@dataclass(frozen=True)
class League:
    models: int = 4
    motions: int = 10
    judges: int | Sequence[Judge] = 1
    opponents: int = 2
    strengths: Sequence[float] | None = None
    """By default evenly from 0.6 down to -0.6, so that model-00 is the best."""
    mean_words: Sequence[float] | None = None
    families: Sequence[str] | None = None
    speech_noise: float = 0.8
    motion_lean: float = 0.5
    forfeits: float = 0.0
    """The share of speeches forfeited."""
    unscored: float = 0.0
    pending: float = 0.0
    """The share of debates not yet played."""
    text: bool = False
    """Write speeches and reasons of real length."""
    anchor: str | None = None
    seed: int = 0


@dataclass(frozen=True)
class Simulated:
    manifest: Manifest
    tables: dict[str, pl.DataFrame]
    """Keyed by the names of `Results` methods, with every column that each can give."""
    strengths: dict[str, float]


def build_run(folder, **settings) -> Path:
    """Takes the fields of `League`."""
    run = simulate(**settings)
    restore_run(Path(folder), run.manifest, run.tables)
    return Path(folder)


def simulate(**settings) -> Simulated:
    """Takes the fields of `League`."""
    league = League(**settings)
    rng = np.random.default_rng(league.seed)
    judges = [Judge()] * league.judges if isinstance(league.judges, int) else league.judges
    manifest = _manifest(league, judges)
    names = pl.Series([entrant.name for entrant in manifest.contestants])
    strengths = np.linspace(0.6, -0.6, league.models)
    strengths = strengths if league.strengths is None else np.asarray(league.strengths, float)

    # One opening for each motion, side and model; its place in this grid is its id, less one.
    grid = (league.motions, 2, league.models)
    mean_words = np.asarray(200 if league.mean_words is None else league.mean_words)
    forfeited = rng.random(grid).ravel() < league.forfeits
    words = (mean_words * rng.lognormal(0, 0.12, grid)).clip(1, 250).astype(int).ravel()
    words[forfeited] = 0
    quality = (strengths + rng.normal(0, league.speech_noise, grid)).ravel()

    motion, pro, con = _schedule(league)
    speech = np.stack([(2 * motion + side) * league.models + m for side, m in ((0, pro), (1, con))])
    played = rng.random(len(motion)) >= league.pending
    forfeit = played * (forfeited[speech[0]] + 2 * forfeited[speech[1]])
    debates = pl.DataFrame(
        {
            "debate": np.arange(len(motion)) + 1,
            "motion": motion + 1,
            "pro": names.gather(pro),
            "con": names.gather(con),
            "played": played,
            "forfeit": pl.Series([None, "pro", "con", "both"]).gather(forfeit),
            "pro_words": words[speech[0]] * played,
            "con_words": words[speech[1]] * played,
        }
    )

    lean = rng.normal(0, league.motion_lean, league.motions)
    merit = quality[speech[0]] - quality[speech[1]] + lean[motion]
    longer = np.log(words[speech[0]].clip(1) / words[speech[1]].clip(1))
    families = np.array([entrant.family for entrant in manifest.contestants])
    verdicts = []
    for judge, entrant in zip(judges, manifest.judges, strict=True):
        kin = (families == entrant.family).astype(float)
        bias = judge.side + judge.length * longer + judge.self_preference * (kin[pro] - kin[con])
        table = _verdicts(league, judge, judge.sharpness * merit + bias, rng)
        table = table.with_columns(debates["debate"], judge=pl.lit(entrant.name))
        verdicts.append(table.filter(played & (forfeit == 0)))

    motions = _motions(league)
    used = speech[:, played]
    tables = {
        "motions": motions,
        "debates": debates,
        "speeches": _speeches(league, np.unique(used), words, names, motions, rng),
        "turns": pl.DataFrame(
            {
                "debate": np.tile(np.flatnonzero(played) + 1, 2),
                "turn": np.zeros(used.size, int),
                "side": pl.Series(["pro", "con"]).gather(np.repeat([0, 1], played.sum())),
                "speech": used.ravel() + 1,
            }
        ),
        "judgements": pl.concat(verdicts),
        "timings": pl.DataFrame(
            [(name, "contestant", 9.0 * league.motions) for name in names]
            + [(judge.name, "judge", 1.5 * len(motion)) for judge in manifest.judges],
            schema=["model", "role", "seconds"],
            orient="row",
        ),
    }
    return Simulated(manifest, tables, dict(zip(names, strengths.tolist(), strict=True)))


def _manifest(league, judges):
    def entrant(number, name, model, family):
        return Entrant(
            id=number, name=name, model=model, origin="hub", fingerprint=model, family=family
        )

    families = league.families or [f"family-{index}" for index in range(league.models)]
    contestants = [
        entrant(index + 1, f"model-{index:02}", f"lab/model-{index:02}", family)
        for index, family in enumerate(families)
    ]
    panel = []
    for index, judge in enumerate(judges):
        name = f"judge-{index}"
        own = None if judge.own is None else contestants[judge.own]
        model, family = (own.model, own.family) if own else (f"lab/{name}", name)
        panel.append(entrant(league.models + index + 1, name, model, family))
    experiment = Experiment(
        name="synthetic",
        seed=league.seed,
        motions={"count": league.motions},
        opponents=league.opponents,
        anchor=league.anchor,
    )
    return Manifest(experiment=experiment, contestants=contestants, judges=panel, version="0.1.0")


def _schedule(league):
    """Each motion takes the next rounds of a round-robin, from both sides."""
    rounds = league.models + league.models % 2 - 1
    per_motion = min(league.opponents, rounds)
    motion = np.repeat(np.arange(league.motions), per_motion)[:, None]
    turn = np.arange(len(motion))[:, None] % rounds
    seat = np.arange((rounds + 1) // 2)
    first, second = (turn + seat) % rounds, np.where(seat == 0, rounds, (turn - seat) % rounds)
    met = second < league.models
    motion, first, second = np.broadcast_to(motion, met.shape)[met], first[met], second[met]
    return np.repeat(motion, 2), np.c_[first, second].ravel(), np.c_[second, first].ravel()


def _verdicts(league, judge, for_pro, rng):
    count = len(for_pro)
    # Each order draws its own noise, sized so that their mean has the judge's.
    noise = rng.normal(0, judge.noise * np.sqrt(2), (2, count))
    for_first = np.stack([for_pro, -for_pro]) + judge.position + noise
    votes = ((for_first[0] > 0).astype(float) + (for_first[1] <= 0)) / 2
    columns = {"score": expit((for_first[0] - for_first[1]) / 2) if judge.logprobs else votes}
    explains = rng.integers(2, size=count)
    reasons = [_prose(45, _FILLER.split(), rng) for _ in range(50 if league.text else 0)]
    for index, order in enumerate(("pro_first", "con_first")):
        columns[f"{order}_winner"] = pl.Series(["B", "A"]).gather((for_first[index] > 0) * 1)
        missing = pl.lit(None, pl.Float64)
        columns[f"{order}_log_odds"] = for_first[index] if judge.logprobs else missing
        choice = (rng.integers(50, size=count) + 1) * (explains == index) * league.text
        columns[f"{order}_reasons"] = pl.Series([None, *reasons], dtype=pl.String).gather(choice)
    failed = pl.Series(rng.random(count) < league.unscored)
    return (
        pl.select(**columns)
        .select(pl.when(~failed).then(pl.all()))
        .with_columns(
            error=pl.when(failed).then(pl.lit("The verdict could not be read.")),
            **_cost(calls=2, prompt_tokens=1400, completion_tokens=70, cached_tokens=500),
        )
    )


def _motions(league):
    topics, verbs = _TOPICS.split(), _VERBS.split()
    texts = [
        f"This House would {verbs[index % 7]} {topics[index % 12]} in region {index + 1}"
        for index in range(league.motions)
    ]
    return pl.DataFrame({"motion": np.arange(league.motions) + 1, "text": texts}).with_columns(
        info=pl.when(pl.col("motion") % 7 == 0)
        .then(pl.lit("A region sets its own rules."))
        .otherwise(pl.lit(""))
    )


def _speeches(league, ids, words, names, motions, rng):
    motion, side, model = np.unravel_index(ids, (league.motions, 2, league.models))
    words = words[ids]
    fit = np.select([words == 0, words < 150, words < 170, words > 240], [1, 2, 3, 4], 0)
    text = pl.lit("")
    if league.text:
        pools = [_FILLER.split() * 2 + line.split()[3:] for line in motions["text"]]
        written = [_prose(n, pools[m], rng) for n, m in zip(words, motion, strict=True)]
        text = pl.Series(written, dtype=pl.String)
    return pl.DataFrame({"speech": ids + 1, "motion": motion + 1, "words": words}).with_columns(
        model=names.gather(model),
        side=pl.Series(["pro", "con"]).gather(side),
        turn=pl.lit(0, pl.Int64),
        fit=pl.Series(["unaided", "forfeit", "short", "continued", "trimmed"]).gather(fit),
        **_cost(calls=1, prompt_tokens=110, cached_tokens=64),
        completion_tokens=pl.col("words") * 4 // 3,
        text=text,
        thinking=pl.lit(""),
    )


def _prose(count, pool, rng):
    words = [pool[index] for index in rng.integers(len(pool), size=count).tolist()]
    return " ".join(" ".join(words[at : at + 16]).capitalize() + "." for at in range(0, count, 16))


def _cost(**amounts):
    return {name: pl.lit(amount, pl.Int64) for name, amount in amounts.items()}
