import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from debate.analysis.judge_check import IS_MATCHED, with_words
from debate.config import Judging, parse_model
from debate.config.league import check_judge_settings
from debate.errors import DebateError
from debate.inputs.files import check_file, read_text
from debate.inputs.pairs import draw_pairs, read_pairs, select_motions
from debate.probes.judge_check import JudgeCheck, run_check
from debate.probes.spoiled_pairs import spoiled_pairs
from debate.serving.blocking import run_to_end
from debate.serving.progress import Progress, silent

_MAX_TEXT_BYTES = 1_000_000
_MAX_TEXT_CHARACTERS = 100_000


def check_judge(
    model: str | Mapping[str, Any],
    pairs: str | PathLike[str] | None = None,
    url: str | None = None,
    *,
    limit: int | None = None,
    seed: int = 0,
    motions: str | Sequence[str] = (),
    hold_out: str | Sequence[str] = (),
    matched: bool = False,
    prompt: str | PathLike[str] | None = None,
    rubric: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    progress: Progress = silent,
) -> JudgeCheck:
    """Scores a judge against a file of labelled pairs, or else the built-in probes.

    `motions` keeps, and `hold_out` drops, the motions that contain any of the given texts.
    `matched` keeps only length-matched pairs, and `limit` then draws that many by `seed`.
    `prompt` and `rubric` are files. Calls are kept in `out`, by default outputs/check-judge/NAME.
    """
    entry = parse_model(model, url)
    try:
        check_judge_settings(entry)
    except ValueError as error:
        raise DebateError(str(error)) from None
    if limit is not None and limit < 1:
        raise DebateError("The limit must be 1 or more.")
    # The winner comes before the reasons, so leaving them out changes only the cost.
    judging, template = Judging(rubric=_text_of(rubric), reasons="none"), _text_of(prompt)

    table = spoiled_pairs() if pairs is None else read_pairs(pairs)
    table = with_words(select_motions(table, _listed(motions), _listed(hold_out)))
    if matched and (table := table.filter(IS_MATCHED)).is_empty():
        raise DebateError("No pair has two texts of matched length.")
    name = re.sub(r"[^\w.-]|^\.", "_", entry.name)[:60]
    folder = Path("outputs", "check-judge", name) if out is None else Path(out).expanduser()
    drawn = draw_pairs(table, limit, seed)
    return run_to_end(run_check(entry, drawn, judging, template, folder, progress))


def _listed(parts: str | Sequence[str]) -> Sequence[str]:
    return [parts] if isinstance(parts, str) else parts


def _text_of(file: str | PathLike[str] | None) -> str | None:
    if file is None:
        return None
    check_file(path := Path(file).expanduser(), _MAX_TEXT_BYTES)
    text = read_text(path).strip()
    if not 0 < len(text) <= _MAX_TEXT_CHARACTERS:
        raise DebateError(f"{path} must hold from 1 to {_MAX_TEXT_CHARACTERS:,} characters.")
    return text
