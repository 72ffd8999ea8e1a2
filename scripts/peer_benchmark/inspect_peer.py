"""The same tournament in inspect_ai. It runs in .venv-peer, so it imports nothing of ours.

python inspect_peer.py JOB.json CONCURRENCY RESULT.json

A sample is a debate. Its speeches are written at once, and then both orders are judged at once.
Nothing is retried, an unreadable verdict costs it nothing, and no ratings are fitted.
"""

import json
import math
import os
import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    ResponseSchema,
    get_model,
)
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver
from inspect_ai.util import JSONSchema, collect

job = json.loads(Path(sys.argv[1]).read_text())
concurrency = int(sys.argv[2])
fewest, most = job["words"]
calls = 0


def connect(served, **options):
    return get_model(
        f"openai-api/benchmark/{served['model']}",
        base_url=served["url"],
        api_key=os.environ["DEBATE_BENCHMARK_KEY"],
        client_timeout=3600,
        config=GenerateConfig(max_connections=concurrency, **served["settings"], **options),
    )


contestants = {name: connect(served) for name, served in job["contestants"].items()}
schema = ResponseSchema(name="Verdict", json_schema=JSONSchema(**job["schema"]), strict=True)
judge = connect(job["judge"], response_schema=schema, logprobs=True, top_logprobs=5)


async def ask(model, messages):
    global calls
    calls += 1
    return await model.generate(messages)


def trim(text):
    words = list(re.finditer(r"\S+", text))
    if len(words) <= most:
        return text
    head = text[: words[most - 1].end()]
    whole = head[: max(map(head.rfind, ".!?")) + 1]
    return whole if len(whole.split()) >= fewest else head


async def speak(side):
    model, prompt = contestants[side["contestant"]], ChatMessageUser(content=side["prompt"])
    text = (await ask(model, [prompt])).completion
    for _ in range(job["continuations"]):
        if (words := len(text.split())) >= fewest:
            break
        go_on = side["go_on"].replace("WORDS", str((fewest + most) // 2 - words))
        messages = [prompt, ChatMessageAssistant(content=text), ChatMessageUser(content=go_on)]
        text += "\n\n" + (await ask(model, messages)).completion
    return trim(text)


def log_odds_for_a(output):
    for token in output.choices[0].logprobs.content:
        if token.token.strip(' ":') in ("A", "B"):
            odds = {top.token.strip(' ":'): top.logprob for top in reversed(token.top_logprobs)}
            return odds.get("A", -20) - odds.get("B", -20)
    return math.nan


@solver
def debate():
    async def solve(state, generate):
        state.store.set("speeches", await collect(*map(speak, state.metadata["sides"])))
        return state

    return solve


@scorer(metrics=[mean()])
def both_orders():
    async def score(state, target):
        prompts = state.metadata["orders"]
        for side, speech in zip(state.metadata["sides"], state.store.get("speeches"), strict=True):
            prompts = [prompt.replace(side["blank"], speech) for prompt in prompts]
        outputs = await collect(*(ask(judge, prompt) for prompt in prompts))
        forward, backward = map(log_odds_for_a, outputs)
        value = 0.5 + math.tanh((forward - backward) / 4) / 2
        return Score(value=value, explanation="\n".join(output.completion for output in outputs))

    return score


@solver
def nothing():
    async def solve(state, generate):
        return state

    return solve


def run(task):
    with TemporaryDirectory(dir=Path(sys.argv[3]).parent) as logs:
        # Enough debates in progress that every server can have its fill.
        servers = len({served["url"] for served in job["contestants"].values()}) + 1
        options = {"max_samples": concurrency * servers, "max_connections": concurrency}
        (log,) = eval(
            task, model=judge, display="none", log_dir=logs, log_realtime=False, **options
        )
        if log.status != "success":
            sys.exit(f"The peer failed: {log.error and log.error.message}")
        return log


# The first evaluation pays for imports, which no arm is charged for.
run(Task([Sample(input="warm up")], solver=nothing()))
samples = [Sample(input="debate", metadata=metadata) for metadata in job["debates"]]
started, cpu = time.perf_counter(), time.process_time()
log = run(Task(samples, solver=debate(), scorer=both_orders()))
done = [
    log.results.completed_samples,
    calls,
    time.perf_counter() - started,
    time.process_time() - cpu,
]
if not log.results.scores[0].scored_samples:
    sys.exit("The peer could read no verdict.")
Path(sys.argv[3]).write_text(json.dumps(done))
