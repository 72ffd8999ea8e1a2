"""The nodes of a Ray cluster. An actor on each runs the same launchers as a lone machine does,
and relays calls, so that model servers stay on their node's loopback."""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from debate.errors import DebateError
from debate.serving.blocking import in_thread
from debate.serving.engine import (
    CallError,
    Engine,
    EngineDeadError,
    Launcher,
    NodeLostError,
    OnDelta,
)
from debate.serving.launch import Launch
from debate.serving.local import LocalNode, Node
from debate.serving.messages import Reply, Request
from debate.serving.placement.cards import Host

_AGENT_START_SECONDS = 120
_CALLS_PER_NODE = 100_000


@asynccontextmanager
async def ray_nodes(cluster: str) -> AsyncIterator[dict[str, Node]]:
    """Takes each node's idle GPUs or, in a cluster without any, each node's CPU."""
    try:
        import ray
    except ImportError:
        raise DebateError("`cluster` needs Ray. In the checkout: pip install -e '.[ray]'") from None

    ours = not ray.is_initialized()
    if ours:
        # "auto" joins a running cluster. Starting one here would open ports to the network.
        address = "auto" if cluster == "ray" else cluster
        try:
            await in_thread(
                lambda: ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            )
        except (ConnectionError, ValueError, RuntimeError) as error:
            problem = str(error).strip().splitlines()[0]
            raise DebateError(f"Cannot join the Ray cluster {cluster!r}: {problem}") from None
    nodes: dict[str, _RayNode] = {}
    try:
        nodes = _claim_nodes()
        yield dict(nodes)
    finally:
        for node in nodes.values():
            ray.kill(node.agent)
        if ours:
            ray.shutdown()


def _claim_nodes() -> dict[str, "_RayNode"]:
    import ray
    from ray._private.state import available_resources_per_node
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    idle: dict[str, dict[str, float]] = available_resources_per_node()  # type: ignore[no-untyped-call]
    kind = "GPU" if ray.cluster_resources().get("GPU") else "CPU"
    nodes = {}
    for node_id in sorted(node_id for node_id, free in idle.items() if free.get(kind, 0) >= 1):
        name = f"node-{node_id[:6]}"
        agent = ray.remote(_Agent).options(
            num_cpus=0 if kind == "GPU" else int(idle[node_id]["CPU"]),
            num_gpus=int(idle[node_id].get("GPU", 0)),
            max_concurrency=_CALLS_PER_NODE,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node_id, soft=False),
        )
        nodes[name] = _RayNode(name, agent.remote(name))
    if not nodes:
        raise DebateError(f"No node of the Ray cluster has an idle {kind}.")
    return nodes


class _Agent:
    """Runs on a node. Its vLLM servers end with it, and Ray ends it with us."""

    def __init__(self, name: str) -> None:
        self._node = LocalNode(name)
        self._launchers: dict[str, Launcher] = {}
        self._engines: dict[str, Engine] = {}

    async def describe(self) -> Host:
        return await self._node.describe()

    async def download(self, launch: Launch) -> None:
        await self._node.download(launch)

    async def start(self, key: str, launch: Launch) -> None:
        launcher = self._launchers.setdefault(key, self._node.launcher(launch))
        self._engines[key] = await launcher.start()

    async def stop(self, key: str, sleep: bool) -> None:
        self._engines.pop(key, None)
        if key in self._launchers:
            await self._launchers[key].stop(sleep=sleep)

    async def generate(self, key: str, request: Request) -> Reply:
        if key not in self._engines:
            raise EngineDeadError("its engine has been stopped")
        return await self._engines[key].generate(request)


class _RayNode:
    def __init__(self, name: str, agent: Any) -> None:
        self.name = name
        self.agent = agent

    async def describe(self) -> Host:
        try:
            host: Host = await asyncio.wait_for(self.call("describe"), _AGENT_START_SECONDS)
        except (CallError, TimeoutError):
            raise DebateError(
                f"Could not start on Ray's {self.name}. Every node needs this same release of "
                "Debate League in the environment that Ray runs in."
            ) from None
        return host

    async def download(self, launch: Launch) -> None:
        await self.call("download", launch)

    def launcher(self, launch: Launch) -> Launcher:
        return _RayLauncher(self, launch)

    async def call(self, method: str, *arguments: object) -> Any:
        import ray
        from ray.exceptions import RayError, RayTaskError

        result = getattr(self.agent, method).remote(*arguments)
        try:
            return await result
        except RayTaskError as error:
            raise error.cause from None
        except RayError:
            raise NodeLostError(f"{self.name} was lost") from None
        except asyncio.CancelledError:
            ray.cancel(result)
            raise


class _RayLauncher:
    """Also the engine. A reply comes whole, as one delta."""

    def __init__(self, node: _RayNode, launch: Launch) -> None:
        self._node = node
        self._launch = launch
        self._key = uuid.uuid4().hex

    async def start(self) -> Engine:
        await self._node.call("start", self._key, self._launch)
        return self

    async def stop(self, *, sleep: bool = False) -> None:
        with suppress(NodeLostError):
            await self._node.call("stop", self._key, sleep)

    async def generate(self, request: Request, on_delta: OnDelta | None = None) -> Reply:
        reply: Reply = await self._node.call("generate", self._key, request)
        if on_delta:
            on_delta(reply.text)
        return reply
