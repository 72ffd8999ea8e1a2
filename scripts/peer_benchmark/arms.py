"""The arms, run in turn on the same servers."""

import asyncio
import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from debate.config import Config, load_config
from debate.errors import DebateError
from scripts.peer_benchmark.bare import Call, replay, run_original, warm_up
from scripts.peer_benchmark.job import describe_job
from scripts.peer_benchmark.measure import Cost, Done, measure
from scripts.peer_benchmark.ours import run_ours

ARMS = ("default", "peer", "no-reasons", "limit", "adaptive", "original", "one-at-a-time")
REPLAYS = ("limit", "one-at-a-time")

_PEER_PYTHON = Path(__file__).parents[2] / ".venv-peer" / "bin" / "python"


@dataclass
class Benchmark:
    settings: dict[str, Any]
    """A config whose models are all at URLs."""
    concurrencies: Sequence[int]
    serial_debates: int
    folder: Path
    costs: dict[str, list[Cost]] = field(default_factory=dict)
    tuned: dict[str, int] = field(default_factory=dict)
    _calls: list[Call] = field(default_factory=list)

    async def run(self, arms: Sequence[str], repeats: int) -> None:
        self._job = await describe_job(self._config())
        served = [*self._job["contestants"].values(), self._job["judge"]]
        self._urls = sorted({model["url"] for model in served})
        await warm_up(self._job)
        order = [arm for arm in ARMS if arm in arms]
        for repeat in range(repeats):
            # Going back and forth cancels a drift in the machine's speed.
            for arm in order[::-1] if repeat % 2 else order:
                cost = await (self._tune(arm) if arm in ("peer", "limit") else self._once(arm))
                self.costs.setdefault(arm, []).append(cost)
                passes = {name: list(map(asdict, costs)) for name, costs in self.costs.items()}
                results = {"concurrency": self.tuned, "per_debate": passes}
                (self.folder / "results.json").write_text(json.dumps(results, indent=2))

    async def _tune(self, arm: str) -> Cost:
        """Tries every concurrency the first time, and keeps to the fastest from then on."""
        choices = [self.tuned[arm]] if arm in self.tuned else self.concurrencies
        costs = {choice: await self._once(arm, choice) for choice in choices}
        self.tuned[arm] = min(costs, key=lambda choice: costs[choice].seconds)
        return costs[self.tuned[arm]]

    async def _once(self, arm: str, concurrency: int = 0) -> Cost:
        if arm == "one-at-a-time":
            cost = await self._sample_calls(speeches=True) + await self._sample_calls(
                speeches=False
            )
        else:
            cost = await measure(self._urls, self._play(arm, concurrency))
        at = f" at {concurrency}" if concurrency else ""
        print(
            f"{arm}{at}: {cost.seconds:.3g} s a debate, for {cost.read:,.0f} tokens read "
            f"({cost.cached:,.0f} cached) and {cost.written:,.0f} written",
            flush=True,
        )
        return cost

    async def _play(self, arm: str, concurrency: int) -> Done:
        match arm:
            case "original":
                return await run_original(self._job, self.serial_debates)
            case "peer":
                return await self._run_peer(concurrency)
            case "limit":
                return await replay(self._calls, len(self._job["debates"]), concurrency)
            case "no-reasons":
                return await run_ours(self._config(judging={"reasons": "none"}), self.folder, [])
            case "adaptive":
                goal = {"first_round": max(5, self.settings["motions"]["count"] // 4)}
                return await run_ours(self._config(adaptive=goal), self.folder, [])
        return await run_ours(self._config(), self.folder, self._calls)

    async def _sample_calls(self, *, speeches: bool) -> Cost:
        """The first few debates' worth of one kind of call. Speeches vary in length, so they
        count for their share of the tokens."""
        calls = [call for call in self._calls if call.is_speech == speeches]
        debates = len(self._job["debates"])
        sample = calls[: math.ceil(len(calls) * self.serial_debates / debates)]
        share = len(sample) / len(calls)
        if speeches:
            share = sum(call.tokens for call in sample) / sum(call.tokens for call in calls)
        return await measure(self._urls, replay(sample, share * debates, 1))

    async def _run_peer(self, concurrency: int) -> Done:
        job, result = self.folder / "job.json", self.folder / "peer.json"
        job.write_text(json.dumps(self._job))
        script = Path(__file__).with_name("inspect_peer.py")
        process = await asyncio.create_subprocess_exec(
            _PEER_PYTHON, "-P", script, job, str(concurrency), result
        )
        if await process.wait():
            raise DebateError("The peer did not finish; its error is above.")
        return Done(*json.loads(result.read_text()))

    def _config(self, **changes: Any) -> Config:
        return load_config(self.settings | changes)
