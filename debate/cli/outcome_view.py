"""Printing what a run did, or would do."""

import typer

from debate.api.outcome import Outcome
from debate.cli.output import notice, print_table, say
from debate.cli.standings_view import print_standings
from debate.tournament.forecast import Forecast


def print_outcome(outcome: Outcome) -> None:
    print_standings(outcome.standings)
    say(f"\nMade {outcome.calls:,} new calls. The report is {outcome.report}")
    if outcome.problems:
        notice("\nWork was left undone. Run the same command again to retry it.")
        for problem in outcome.problems:
            notice(f"- {problem}")
        raise typer.Exit(1)


def print_forecast(forecast: Forecast) -> None:
    say(f"{forecast.debates:,} debates on {forecast.motions:,} motions.\n")
    loads = forecast.workloads
    counts = [(w.reused, w.new, w.prompt_tokens, w.completion_tokens) for w in loads]
    counts.append(tuple(map(sum, zip(*counts, strict=True))))  # type: ignore[arg-type]
    labels = [*((w.model, w.role, w.engine, w.why) for w in loads), ("Total", "", "", "")]
    print_table(
        ["Model", "Role", "Engine", "Why", "Reused", "New calls", "Tokens in", "Tokens out"],
        [(*label, *(f"{n:,}" for n in row)) for label, row in zip(labels, counts, strict=True)],
        left=4,
    )
    if steps := forecast.placement.steps:
        say()
        header = ["Where", *(f"Step {number}" for number in range(1, len(steps) + 1))]
        print_table(header, zip(forecast.placement.cards, *steps, strict=True), left=len(header))
    say("\nTokens are estimates. Short speeches and thinking judges take further calls.")
    say("Nothing was run or stored.")
