"""Printing a judge's check."""

from collections.abc import Mapping
from typing import Any

from debate.cli.output import print_table, say
from debate.probes.judge_check import JudgeCheck

_SHARES = {
    "both_orders": "Right, both orders",
    "one_order": "Right, one order",
    "longer": "Right, picking the longer",
    "flip_rate": "Flips with the order",
    "first_rate": "Picks the first shown",
}
_GAINS = {"over_one_order": "Both orders less one", "over_longer": "Both orders less longer"}


def print_check(check: JudgeCheck) -> None:
    accuracy, cost, count = check.accuracy, check.cost, check.pairs.height
    say(f"{check.judge} scored {count - check.unscored:,} of {count:,} pairs.")
    if check.unscored == count:
        return
    say("Brackets hold 95% intervals.\n")
    groups = accuracy.groups.to_dicts()
    probes = [] if "probe" not in check.pairs.columns else groups[1:]
    columns = groups[:1] if probes else groups
    rows: list[list[str | None]] = [["Pairs", *(f"{group['pairs']:,}" for group in columns)]]
    for labels, style in ((_SHARES, ".0%"), (_GAINS, "+z.0%")):
        rows += [[label, *(_cell(g, key, style) for g in columns)] for key, label in labels.items()]
    print_table(["", *(group["group"].capitalize() for group in columns)], rows)
    if probes:
        say()
        print_table(
            ["Against a copy that is", "Pairs", _SHARES["both_orders"], _SHARES["one_order"]],
            [
                [g["group"], g["pairs"], _cell(g, "both_orders"), _cell(g, "one_order")]
                for g in probes
            ],
        )
    say()
    print_table(
        ["Confidence in its pick", "Pairs", "Mean confidence", "Right"],
        [
            [f"{low:.0%} to {high:.0%}", f"{pairs:,}", f"{confidence:.0%}", f"{right:.0%}"]
            for low, high, pairs, confidence, right in accuracy.calibration.rows()
        ],
    )
    say(
        f"\nCalibration error {accuracy.calibration_error:.0%}. "
        f"Brier score {accuracy.brier:.3f} (0 is perfect; always saying even gives 0.250)."
    )
    pace = "" if cost.seconds is None else f", {cost.seconds / count:.2f} s"
    say(
        f"Cost of a pair: {cost.calls / count:.1f} calls, {cost.prompt_tokens / count:,.0f} tokens "
        f"in, {cost.completion_tokens / count:,.0f} out{pace}.\n"
    )
    for conclusion in accuracy.conclusions:
        say(conclusion)
    say(f"\nMade {check.calls:,} new calls. All are kept in {check.folder}")


def _cell(group: Mapping[str, Any], key: str, style: str = ".0%") -> str | None:
    value, low, high = (group[key + end] for end in ("", "_low", "_high"))
    if value is None:
        return None
    return format(value, style) + ("" if low is None else f" ({low:{style}} to {high:{style}})")
