"""What Debate League itself costs, against a stand-in server that answers at once.

    .venv/bin/pip install langchain-openai
    .venv/bin/python scripts/benchmark-overhead.py

Client CPU time is what counts, since the stand-in has a process of its own.
"""

import argparse
import asyncio
import json
import os
import random
import resource
import socket
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from aiohttp import web

CONTESTANTS = 10
CONCURRENCY = 64
VERDICT = {"winner": "A", "reasons": "The first speech gave evidence. The second only asserted."}


def serve(listener):
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 8))) for _ in range(5000)]
    top = [{"token": "A", "logprob": -0.4}, {"token": "B", "logprob": -1.1}]
    opening = [{"token": token, "logprob": 0.0} for token in ('{"', "winner", '":', ' "')]
    tokens = [*({**t, "top_logprobs": [t]} for t in opening), {**top[0], "top_logprobs": top}]

    async def complete(request):
        body = await request.json()
        if "response_format" in body:
            text = json.dumps(VERDICT)
            text = text.split('"reasons"')[0] if body.get("stop") else text
        else:
            text = " ".join(" ".join(rng.choices(words, k=20)) + "." for _ in range(10))
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text},
            "finish_reason": "stop",
            "logprobs": {"content": tokens} if body.get("logprobs") else None,
        }
        usage = {"prompt_tokens": 700, "completion_tokens": 30, "total_tokens": 730}
        return web.json_response({"choices": [choice], "usage": usage, "model": body["model"]})

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, sock=listener, print=None, access_log=None)


def config(url, folder, debates):
    motions = folder / "motions.txt"
    count = debates // (2 * CONTESTANTS)
    motions.write_text("".join(f"This House would adopt plan {i}\n" for i in range(count)))
    return {
        "motions": str(motions),
        "contestants": [{"model": f"model-{i}", "url": url} for i in range(CONTESTANTS)],
        "judges": [{"model": "judge", "url": url}],
    }


def measured(work):
    cpu, wall = time.process_time(), time.perf_counter()
    result = work()
    return result, time.process_time() - cpu, time.perf_counter() - wall


def our_judge_calls(url, folder, debates):
    """CPU seconds for each call of a judge that is added to a finished run, storage included."""
    from debate.config import load_config, parse_model
    from debate.serving.progress import silent
    from debate.tournament.runs import add_judge, run_tournament

    settings = load_config(config(url, folder, debates))
    asyncio.run(run_tournament(settings, folder / "run", silent, smoke=False))
    judging = add_judge(folder / "run", parse_model("second", url), silent)
    played, cpu, _ = measured(lambda: asyncio.run(judging))
    return cpu / played.calls


def stock_judge_calls(url, debates):
    from langchain_openai import ChatOpenAI

    from judges import Verdict
    from judges.brief import Brief

    model = ChatOpenAI(model="judge", base_url=url, api_key="none", temperature=0)
    judge = model.with_structured_output(Verdict)
    prompts = [
        showing.prompt
        for i in range(debates)
        for showing in Brief().showings(f"Plan {i}", "yes indeed " * 100, "not at all " * 67)
    ]

    async def calls():
        await judge.abatch(prompts[:CONCURRENCY])
        start = time.process_time()
        await judge.abatch(prompts, {"max_concurrency": CONCURRENCY})
        return (time.process_time() - start) / len(prompts)

    return asyncio.run(calls())


def whole_run(url, folder, debates):
    """Report included. Returns the calls, CPU and wall seconds, and peak megabytes."""
    import debate

    outcome, cpu, wall = measured(lambda: debate.run(config(url, folder, debates), folder / "run"))
    assert outcome.standings.contests == debates and not outcome.problems
    return outcome.calls, cpu, wall, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def alone(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000], help="debates")
    parser.add_argument("--judged", type=int, default=1000, help="debates for the judge comparison")
    options = parser.parse_args()
    os.environ["LANGSMITH_TRACING"] = "false"
    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    server = get_context("spawn").Process(target=serve, args=(listener,), daemon=True)
    server.start()

    if options.judged:
        with tempfile.TemporaryDirectory() as folder:
            ours = alone(our_judge_calls, url, Path(folder), options.judged)
        stock = alone(stock_judge_calls, url, options.judged)
        print(f"Judge calls a second on one core: ours {1 / ours:,.0f}, ", end="")
        print(f"stock LangChain {1 / stock:,.0f}: {stock / ours:.1f} times as many")
    for debates in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            for label in ("run", "rerun"):
                calls, cpu, wall, peak = alone(whole_run, url, Path(folder), debates)
                print(f"{debates:,} debates, {label}: {calls:,} calls, {wall:.1f} s, ", end="")
                print(f"{1000 * cpu / debates:.2f} ms of CPU a debate, peak {peak:,.0f} MB")
                sys.stdout.flush()


if __name__ == "__main__":
    main()
