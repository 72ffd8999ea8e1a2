"""The vLLM servers that every arm shares, and their own counts of what they did."""

import json
import re
import secrets
import socket
import subprocess
import sys
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from debate.config import Model, Serving, parse_model
from debate.errors import DebateError
from debate.serving.identity import Identified, identify
from debate.serving.launch import Launch
from debate.serving.placement.cards import Card, find_cards
from debate.serving.vllm import watchdog
from debate.serving.vllm.command import find_vllm, serve_arguments, serve_environment
from debate.serving.vllm.launcher import root_cause
from debate.serving.weights import fetch, weight_bytes
from debate.store.database import rehearsing

KEY_VARIABLE = "DEBATE_BENCHMARK_KEY"
KEY = secrets.token_urlsafe()
CONTEXT = 2048

_COUNTER = re.compile(r"^vllm:(\w+)_total(?:\{.*\})? (\S+)$", re.MULTILINE)
_RESET_SECONDS = 60


@contextmanager
def serving(entries: Sequence[Model], logs: Path) -> Iterator[list[Model]]:
    """The entries as models at URLs. One that has a URL already is left to its own server."""
    with ExitStack() as exits:
        db = exits.enter_context(rehearsing(None))
        models = [identify(entry, Serving(), db) for entry in entries]
        ours = list({model.server: model for model in models if model.weights}.values())
        shares, started = _share_cards(ours), {}
        for index, model in enumerate(ours):
            print(f"Starting vLLM for {model.entry.label}", file=sys.stderr)
            name = f"served-{index}"
            url = exits.enter_context(_server(model, name, *shares[index], logs))
            started[model.server] = {"model": name, "url": url, "api_key_env": KEY_VARIABLE}
        kept = {"name", "sampling", "technique"}
        yield [
            parse_model(m.entry.model_dump(include=kept, exclude_unset=True) | started[m.server])
            if m.weights
            else m.entry
            for m in models
        ]


def clear_caches(urls: Sequence[str]) -> None:
    """A server refuses while a request that was hung up on still holds blocks."""
    deadline = time.monotonic() + _RESET_SECONDS
    for url in urls:
        while not json.loads(_ask(url, "reset_prefix_cache", "POST") or "{}").get("success", True):
            if time.monotonic() > deadline:
                raise DebateError(f"{url} would not clear its prefix cache. Is it in other use?")
            time.sleep(0.2)


def counters(urls: Sequence[str]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for url in urls:
        for name, value in _COUNTER.findall(_ask(url, "metrics")):
            totals[name] += round(float(value))
    return totals


def _ask(url: str, route: str, method: str = "GET") -> str:
    request = urllib.request.Request(f"{url.removesuffix('/v1')}/{route}", method=method)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(request, timeout=30) as response:
            return str(response.read().decode())
    except OSError as error:
        raise DebateError(
            f"{request.full_url}: {error}. The benchmark needs vLLM with VLLM_SERVER_DEV_MODE=1."
        ) from None


def _share_cards(models: Sequence[Identified]) -> list[tuple[list[Card], float]]:
    """Each server's cards and its fraction of them. All stay loaded, so that no arm pays for a
    load. The judge, which comes last, has the last card to itself where there are several."""
    cards = find_cards()
    others = max(len(cards) - 1, 1)
    places = [m.entry.gpus or [index % others] for index, m in enumerate(models[:-1])]
    places += [m.entry.gpus or [len(cards) - 1] for m in models[-1:]]
    if any(index >= len(cards) for place in places for index in place):
        raise DebateError(f"`gpus` counts from 0, and this machine has {len(cards)}.")
    sizes = [weight_bytes(m.weights) / len(p) for m, p in zip(models, places, strict=True)]

    def fraction(size: float, card: Card) -> float:
        tenants = [s for s, place in zip(sizes, places, strict=True) if card.index in place]
        if (spare := card.usable - sum(tenants)) <= 0:
            raise DebateError(f"The models on {card.label} do not fit together. Set their `gpus`.")
        return (size + spare / len(tenants)) / card.total

    return [
        ([cards[index] for index in place], min(fraction(size, cards[index]) for index in place))
        for size, place in zip(sizes, places, strict=True)
    ]


@contextmanager
def _server(
    model: Identified, name: str, cards: list[Card], fraction: float, logs: Path
) -> Iterator[str]:
    if (executable := find_vllm()) is None:
        raise DebateError("vLLM is not installed. Install the vllm extra, or set DEBATE_VLLM.")
    options: dict = {"served_model_name": name}
    if cards[0].uuid:
        options |= {
            "gpu_memory_utilization": round(fraction, 3),
            "tensor_parallel_size": len(cards),
        }
        device = {"CUDA_VISIBLE_DEVICES": ",".join(card.uuid for card in cards)}
    else:
        # The servers share the cores, which one's waiting threads would otherwise spin on.
        device = {"OMP_WAIT_POLICY": "PASSIVE", "KMP_BLOCKTIME": "0"}
    launch = Launch(
        model.entry, model.weights, "vllm", CONTEXT, options | model.vllm, Serving(), logs
    )
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    arguments = serve_arguments(launch, fetch(model.entry, model.weights), {}, port, 0)
    environment = serve_environment(launch, executable, KEY) | device
    log, url = logs / f"{name}.log", f"http://127.0.0.1:{port}/v1"
    with (
        log.open("wb") as output,
        # Leaving this closes the watchdog's input, which ends the server.
        subprocess.Popen(
            [sys.executable, "-I", watchdog.__file__, executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=environment | {"VLLM_SERVER_DEV_MODE": "1"},
            start_new_session=True,
        ) as process,
    ):
        while not _is_healthy(url):
            if process.poll() is not None:
                cause = root_cause(log.read_text(errors="replace").splitlines())
                raise DebateError(f"vLLM failed to start: {cause}\n  Its log is {log}")
            time.sleep(0.5)
        yield url


def _is_healthy(url: str) -> bool:
    try:
        _ask(url, "health")
    except DebateError:
        return False
    return True
