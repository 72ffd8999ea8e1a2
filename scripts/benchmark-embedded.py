"""Times the embedded engine against transformers' own batching, on the quickstart's kind of calls.

Each stage loads one model for each method in turn. Loading is not timed.
"""

import argparse
import asyncio
import random
import time
from pathlib import Path

import psutil
import torch
from huggingface_hub import snapshot_download
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    ContinuousBatchingConfig,
    GenerationConfig,
)

from debate.config import Model
from debate.serving.embedded.device import choose_dtype, device_map, release_memory
from debate.serving.embedded.grammar import Grammar
from debate.serving.embedded.launcher import EmbeddedLauncher
from debate.serving.embedded.vocabulary import Vocabulary
from debate.serving.messages import Request, user
from debate.text.words import count_words, first_words
from judges.brief import Brief
from judges.verdict import Verdict

STAGES = {"135M": "speeches", "360M": "speeches", "1.7B": "verdicts"}
MOTIONS = [
    "This house would make public transport free",
    "This house would abolish homework in primary schools",
    "This house believes that voting should be compulsory",
    "This house would ban advertising aimed at children",
]
SUBJECTS = ["Working families", "Small towns", "Young people", "Taxpayers", "Local councils"]
CLAIMS = [
    "would feel the effect of this policy within a single year",
    "have been promised reform before, and were let down each time",
    "carry a cost that rarely shows up in the official figures",
    "know better than any minister what their communities need",
    "gained a great deal wherever a similar scheme was tried",
    "deserve a decision that rests on evidence and not on habit",
]


def speeches():
    prompt = (
        "You are a speaker in a debate. The motion is: {0}\n\nYou argue {1} the motion.\n\n"
        "Write your opening speech {1} the motion, in 150 to 250 words. Give clear reasons and "
        "concrete evidence. Write only the speech, in plain paragraphs."
    )
    prompts = [prompt.format(motion, side) for motion in MOTIONS for side in ("for", "against")]
    sampling = {"temperature": 0.5, "top_p": 0.7, "max_words": 250, "max_tokens": 500}
    return [Request(messages=(user(text),), seed=n, **sampling) for n, text in enumerate(prompts)]


def verdicts(motions):
    """Two speeches a side, and every pair in both orders: 8 calls a motion."""
    chance = random.Random(0)
    sentences = [f"{subject} {claim}." for subject in SUBJECTS for claim in CLAIMS]
    requests = []
    for motion in MOTIONS[:motions]:
        texts = [
            first_words(" ".join(chance.sample(sentences, 25)), chance.randint(210, 250))
            for _ in range(4)
        ]
        requests += [
            Request(
                messages=(user(showing.prompt),),
                max_tokens=160,
                json_schema=Verdict.model_json_schema(),
                stop=() if showing.explain else ('"reasons"',),
                logprobs=12,
            )
            for pro in texts[:2]
            for con in texts[2:]
            for showing in Brief().showings(motion, pro, con)
        ]
    return requests


async def embedded(folder, dtype, requests):
    launcher = EmbeddedLauncher(folder, Model.model_validate({"model": "model", "dtype": dtype}))
    try:
        engine = await launcher.start()
        began = time.perf_counter()
        replies = await asyncio.gather(*map(engine.generate, requests))
        seconds = time.perf_counter() - began
        cached = sum(reply.usage.cached_tokens for reply in replies)
        prompts = sum(reply.usage.prompt_tokens for reply in replies)
        held = psutil.Process().memory_info().rss / 1e9
        print(f"  {cached} of {prompts} prompt tokens reused, {held:.1f} GB held")
        return seconds, [reply.usage.completion_tokens for reply in replies]
    finally:
        await launcher.stop()


def load(folder, dtype):
    network = AutoModelForCausalLM.from_pretrained(
        folder, dtype=choose_dtype(dtype), device_map=device_map()
    )
    return network, AutoTokenizer.from_pretrained(folder, padding_side="left")


def settings(request):
    sampling = {"temperature": request.temperature, "top_p": request.top_p, "top_k": 0}
    sampled = {"do_sample": True, **sampling} if request.temperature else {"do_sample": False}
    return {"max_new_tokens": request.max_tokens, **sampled}


def plain(folder, dtype, requests):
    """One padded batch, with the same schema and the same rules for ending each row."""
    network, tokenizer = load(folder, dtype)
    vocabulary = Vocabulary(tokenizer, network)
    began = time.perf_counter()
    prompts = [vocabulary.prompt(request)[0] for request in requests]
    batch = tokenizer.pad({"input_ids": prompts}, return_tensors="pt").to(network.device)
    grammars = [r.json_schema and Grammar(vocabulary.guide, r.json_schema, False) for r in requests]
    written = [[] for _ in requests]
    ended = [False] * len(requests)

    def constrain(_, scores):
        for row, grammar in enumerate(grammars):
            if grammar and not ended[row]:
                scores[row, torch.from_numpy(~grammar.allowed()[: scores.shape[1]])] = -torch.inf
        return scores

    def end(tokens, _):
        for row, token in enumerate(tokens[:, -1].tolist()):
            if ended[row]:
                continue
            request, grammar = requests[row], grammars[row]
            written[row].append(token)
            text = tokenizer.decode(written[row])
            if grammar:
                grammar.consume(token)
            ended[row] = (
                token in vocabulary.end_tokens
                or any(stop in text for stop in request.stop)
                or (grammar.complete if grammar else count_words(text) > request.max_words)
            )
        return torch.tensor(ended, device=tokens.device)

    torch.manual_seed(0)
    network.generate(
        **batch, logits_processor=[constrain], stopping_criteria=[end], **settings(requests[0])
    )
    return time.perf_counter() - began, [len(tokens) for tokens in written]


def continuous(folder, dtype, requests):
    """`generate_batch`. It has no word limit, so compare its tokens per second."""
    network, tokenizer = load(folder, dtype)
    vocabulary = Vocabulary(tokenizer, network)
    prompts = [vocabulary.prompt(request)[0] for request in requests]
    limits = settings(requests[0]) | {"max_new_tokens": 300}
    began = time.perf_counter()
    outputs = network.generate_batch(
        prompts,
        GenerationConfig(eos_token_id=tokenizer.eos_token_id, **limits),
        continuous_batching_config=ContinuousBatchingConfig(max_memory_percent=0.1),
        progress_bar=False,
    )
    return time.perf_counter() - began, [len(each.generated_tokens) for each in outputs.values()]


def cpu_seconds_of_others():
    """A busy neighbour slows torch's threads several times over, and voids the timing."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system - time.process_time()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=STAGES, default=list(STAGES))
    parser.add_argument("--dtype", choices=["auto", "float32", "bfloat16"], default="auto")
    parser.add_argument("--motions", type=int, choices=range(1, 5), default=2, help="to judge")
    parser.add_argument("--continuous", action="store_true", help="also time generate_batch")
    arguments = parser.parse_args()
    totals = {"embedded": 0.0, "generate": 0.0}
    for size in arguments.models:
        name = f"HuggingFaceTB/SmolLM2-{size}-Instruct"
        files = ["config.json", "generation_config.json", "tok*.json", "*.safetensors"]
        folder = Path(snapshot_download(name, allow_patterns=files))
        requests = speeches() if STAGES[size] == "speeches" else verdicts(arguments.motions)
        print(f"{name}, {choose_dtype(arguments.dtype)}, {len(requests)} {STAGES[size]}")
        methods = {"embedded": lambda *given: asyncio.run(embedded(*given)), "generate": plain}
        if arguments.continuous and STAGES[size] == "speeches":
            methods["generate_batch"] = continuous
        for method, run in methods.items():
            others = cpu_seconds_of_others()
            seconds, lengths = run(folder, arguments.dtype, requests)
            others = cpu_seconds_of_others() - others
            release_memory()
            totals[method] = totals.get(method, 0.0) + seconds
            print(
                f"  {method:15}{seconds:7.1f} s {sum(lengths):6} tokens (longest {max(lengths)})"
                f"{sum(lengths) / seconds:8.1f} tokens/s; other programs: {others:.0f} CPU s",
                flush=True,
            )
    print(f"The embedded engine is {totals['generate'] / totals['embedded']:.2f} times as fast")


if __name__ == "__main__":
    main()
