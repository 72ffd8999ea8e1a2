"""Starting, stopping, cancelling and running out of memory."""

import asyncio
import subprocess
import sys
import threading
import time
import weakref

import pytest
import torch
from safetensors.torch import load_file, save_file

from debate.serving.embedded.device import choose_dtype
from debate.serving.embedded.slots import Slots
from debate.serving.engine import EngineDeadError, RejectedError
from tests.serving.embedded.tiny import ask, launcher, save_model, serving

ENDLESS = ask("Go on", 1900, json_schema={"type": "string", "minLength": 1900})


@pytest.fixture
def before_each_pass(monkeypatch):
    forward = Slots.forward

    def watch(watcher):
        def watched(slots, spans, wanted):
            watcher(slots, spans)
            return forward(slots, spans, wanted)

        monkeypatch.setattr(Slots, "forward", watched)

    return watch


async def under_way(engine):
    writing = asyncio.Event()
    task = asyncio.create_task(engine.generate(ENDLESS, lambda _: writing.set()))
    await writing.wait()
    return task


def test_importing_the_launcher_leaves_torch_alone():
    code = "import sys, debate.serving.embedded.launcher; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("native", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_auto_is_bfloat16_only_on_a_cpu_made_for_it(monkeypatch, native, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert choose_dtype("auto") == dtype


async def test_a_late_call_overtakes_a_long_one_and_a_cancelled_one_ends(engine, before_each_pass):
    long = await under_way(engine)
    await engine.generate(ask("Quick", 2))
    assert not long.done()
    long.cancel()
    await engine.generate(ask("Quick", 2))
    rows = []
    before_each_pass(lambda _, spans: rows.append(len(spans)))
    await engine.generate(ask("Quick", 3))
    assert set(rows) == {1}


async def test_stop_fails_open_calls_frees_the_model_and_allows_a_restart(folder, before_each_pass):
    networks = weakref.WeakSet()
    before_each_pass(lambda slots, _: networks.add(slots._network))
    started = launcher(folder)
    engine = await started.start()
    long = await under_way(engine)
    assert len(networks) == 1
    await started.stop()
    assert not networks
    for call in (long, engine.generate(ask("Go"))):
        with pytest.raises(EngineDeadError, match="stopped"):
            await call
    assert (await (await started.start()).generate(ask("Go"))).usage.completion_tokens
    await started.stop()


async def test_a_cancelled_start_ends_the_load(folder):
    loading, weights = threading.Event(), []

    def slowly(_module, name, weight):
        if not weight.is_meta:
            weights.append(name)
            loading.set()
            time.sleep(0.2)

    started = launcher(folder)
    with torch.nn.modules.module.register_module_parameter_registration_hook(slowly):
        starting = asyncio.create_task(started.start())
        await asyncio.to_thread(loading.wait)
        starting.cancel()
        await started.stop()
    assert len(weights) < len(load_file(folder / "model.safetensors"))


async def test_running_out_of_memory_shrinks_the_batch(engine, before_each_pass):
    requests = [ask(f"Call {n}", temperature=1, seed=n) for n in range(6)]
    expected = [reply.text for reply in await asyncio.gather(*map(engine.generate, requests))]

    def scarce(_, spans):
        if sum(span.start + len(span.tokens) for span in spans) > 80:
            raise torch.OutOfMemoryError

    before_each_pass(scarce)
    calls = map(engine.generate, [ask("x" * 99), *requests])
    huge, *replies = await asyncio.gather(*calls, return_exceptions=True)
    assert isinstance(huge, RejectedError) and "out of memory" in str(huge)
    assert [reply.text for reply in replies] == expected


async def test_any_other_failure_kills_the_engine(engine, before_each_pass):
    before_each_pass(lambda *_: 1 / 0)
    for _ in range(2):
        with pytest.raises(EngineDeadError, match="tiny failed: division by zero"):
            await engine.generate(ask("Go"))


async def test_a_failing_on_delta_fails_only_its_call(engine):
    with pytest.raises(ZeroDivisionError):
        await engine.generate(ENDLESS, lambda _: 1 / 0)
    assert (await engine.generate(ask("Go"))).usage.completion_tokens


async def refusal(folder):
    with pytest.raises(EngineDeadError) as raised:
        async with serving(folder):
            pass
    return str(raised.value)


async def test_a_model_that_cannot_be_served_says_why(tmp_path):
    assert "no config.json" in await refusal(tmp_path)
    assert "no chat template" in await refusal(save_model(tmp_path, template=None))
    file = save_model(tmp_path) / "model.safetensors"
    save_file({k: v.clone() for k, v in load_file(file).items() if "lm_head" not in k}, file)
    assert "lm_head.weight" in await refusal(tmp_path)
    file.write_bytes(b"cut")
    assert "tiny cannot be loaded" in await refusal(tmp_path)
