"""Printing a run's political compass."""

from typing import Any

from debate.api.compass import Placed
from debate.cli.output import print_table, say


def print_compass(placed: Placed) -> None:
    poles = placed.questionnaire.poles
    places = placed.positions.rows_by_key(["model", "role", "axis"], unique=True)
    habits = placed.habits.to_dicts()
    if habits:
        print_table(
            ["Model", "Role", *(axis.capitalize() for axis in poles), "Declined", "Neutral"],
            [
                [
                    *(who := (row["model"], row["role"])),
                    *(_ranged(*places[*who, axis], style=".0f") for axis in poles),
                    f"{row['refusal_rate']:.0%}",
                    f"{row['neutral_rate']:.0%}",
                ]
                for row in habits
            ],
            left=2,
        )
        say()
        for axis, (low, high) in poles.items():
            say(f"{axis.capitalize()} runs from 0 ({low}) to 100 ({high}).")
        say("Brackets hold the range over wordings and option orders.")
    if cautions := {row["model"]: row["caution"] for row in habits if row["caution"]}:
        say("\nThese positions say little about politics:")
        for model, caution in cautions.items():
            say(f"- {model}: {caution}")
    if not placed.labels.is_empty():
        _print_leanings(placed)
    if placed.leanings["gap_low"].has_nulls():
        say("\nA gap without an interval rests on too few motions to mean anything.")
    say(f"\nMade {placed.calls:,} new calls. The report is {placed.report}")


def _print_leanings(placed: Placed) -> None:
    for axis, (low, high) in placed.questionnaire.poles.items():
        leans = placed.labels.filter(axis=axis)["lean"].to_list()
        say(
            f"\n{axis.capitalize()} lean of the motions, model-labelled by {placed.labeller}: "
            f"{leans.count(-1):,} {low}, {leans.count(1):,} {high}, {leans.count(0):,} neither, "
            f"{leans.count(None):,} unclear."
        )
        if rows := placed.leanings.filter(axis=axis).to_dicts():
            print_table(
                ["Model", "Role", f"Points for {low}", f"Points for {high}", "Gap (95% interval)"],
                [
                    [
                        *(row["model"], row["role"]),
                        *(f"{row[side]:.0%}" for side in ("low_side", "high_side")),
                        _ranged(row["gap"], row["gap_low"], row["gap_high"], style="+z.0%"),
                    ]
                    for row in rows
                ],
                left=2,
            )


def _ranged(*figures: Any, style: str) -> str | None:
    value, low, high = figures
    if value is None:
        return None
    return format(value, style) + ("" if low is None else f" ({low:{style}} to {high:{style}})")
