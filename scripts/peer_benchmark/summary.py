"""The benchmark's tables: measured costs, and those weighed by what each design needs."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import mean

from debate.cli.output import print_table
from debate.config.experiment import DEFAULT_TOLERANCE
from scripts.peer_benchmark.measure import Cost
from tests import adaptive_trials as trials

FIELD_SIZES = (5, 10)


def summarise(passes: Mapping[str, Sequence[Cost]], tuned: Mapping[str, int], runs: int) -> None:
    costs = {
        arm: Cost(*map(mean, zip(*(vars(cost).values() for cost in done), strict=True)))
        for arm, done in passes.items()
    }
    rows = []
    for arm, cost in costs.items():
        times = [done.seconds for done in passes[arm]]
        rows.append(
            [
                f"{arm} at {tuned[arm]}" if arm in tuned else arm,
                f"{cost.seconds:.3g}",
                f"{min(times):.3g} to {max(times):.3g}" if len(times) > 1 else None,
                f"{cost.calls:.1f}",
                f"{cost.read:,.0f}",
                f"{cost.written:,.0f}",
                f"{cost.cached / cost.read:.0%}",
                f"{1000 * cost.cpu / cost.calls:.1f}",
            ]
        )
    header = ["For one debate", "Seconds", "Range", "Calls", "Tokens in", "Tokens out"]
    print()
    print_table([*header, "Cache hits", "Client CPU ms a call"], rows)
    print(flush=True)
    print_table(["As measured", "Ratio"], measured_ratios(costs))
    if "peer" in costs:
        print(flush=True)
        rows = [(name, *(f"{r:.2f}x" for r in both)) for name, *both in weighed_ratios(costs, runs)]
        print_table(["Weighed by simulation", "Peer scores logprobs", "Peer counts votes"], rows)


def measured_ratios(costs: Mapping[str, Cost]) -> Iterator[tuple[str, str]]:
    if ours := costs.get("default"):
        for arm in ("original", "one-at-a-time", "peer"):
            if arm in costs:
                yield f"Time a debate, {arm} over ours", f"{costs[arm].seconds / ours.seconds:.2f}x"
        if "limit" in costs:
            yield "Our share of the limit", f"{costs['limit'].seconds / ours.seconds:.1%}"


def weighed_ratios(costs: Mapping[str, Cost], runs: int) -> Iterator[tuple[str, float, float]]:
    """Against a peer that scores as we do, and against one that takes the mean of its two votes.
    The second makes the same calls, but needs more of them."""
    peer = costs["peer"].seconds

    def needs(models: int) -> list[float]:
        return [
            trials.imprecision(models, runs, fresh_speeches=True, votes=v) for v in (False, True)
        ]

    for models in FIELD_SIZES:
        logprobs, votes = (need / trials.imprecision(models, runs) for need in needs(models))
        yield f"Debates for equal precision ({models} models), peer over ours", logprobs, votes
        for arm in ("default", "no-reasons"):
            if arm in costs:
                gain = peer / costs[arm].seconds
                name = f"Time to equal precision ({models} models), peer over {arm}"
                yield name, gain * logprobs, gain * votes
    if cost := costs.get("adaptive"):
        for name, field in trials.FIELDS.items():
            theirs = trials.fixed_to_settle(field, DEFAULT_TOLERANCE, runs, fresh_speeches=True)
            work, _ = trials.adaptive_to_settle(field, DEFAULT_TOLERANCE, runs)
            # Late rounds use each speech less often, so speeches and verdicts are priced apart.
            ours = work.speeches * cost.speaking / cost.speeches
            ours += work.debates * (cost.seconds - cost.speaking)
            gain, (logprobs, votes) = theirs.debates * peer / ours, needs(len(field))
            name = f"Time to settle 12 models ({name}), peer over adaptive"
            yield name, gain, gain * votes / logprobs
