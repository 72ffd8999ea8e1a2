"""The exact set-up."""

import json
from pathlib import PurePath

from debate.report.run import Run
from debate.report.section import Section


def setup_section(run: Run) -> Section:
    experiment = run.manifest.experiment
    motions = experiment.motions.model_dump(exclude_none=True)
    if PurePath(source := experiment.motions.source).is_absolute() or "://" in source:
        motions["source"] = PurePath(source).name
    texts = {f"The {name} prompt": text for name, text in experiment.prompts.items()}
    values = {
        "experiment": experiment,
        "motions": motions,
        "texts": {"The rubric": experiment.judging.rubric, **texts},
        "plain": _plain,
    }
    return Section("setup", "Set-up", values)


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
