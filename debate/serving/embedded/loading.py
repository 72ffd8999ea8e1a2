"""From a folder of weights to something that can run rows."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.nn.modules.module import register_module_parameter_registration_hook
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils.logging import disable_progress_bar

from debate.config import Model
from debate.serving.embedded.attention import NotPackableError
from debate.serving.embedded.batch import Batch
from debate.serving.embedded.decoder import Runner
from debate.serving.embedded.device import choose_dtype, device_map, release_memory, room_beside
from debate.serving.embedded.linear import pack_linear_layers
from debate.serving.embedded.slots import Slots
from debate.serving.embedded.solo import Solo
from debate.serving.embedded.vocabulary import Vocabulary
from debate.serving.engine import EngineDeadError

log = logging.getLogger(__name__)


def load(folder: Path, model: Model, checkpoint: Callable[..., None]) -> tuple[Runner, Vocabulary]:
    """`checkpoint` is called often, now and in every forward pass, and may raise to end them."""
    if not (folder / "config.json").is_file():
        raise EngineDeadError(f"{folder} has no config.json")
    disable_progress_bar()  # type: ignore[no-untyped-call]
    options: dict[str, Any] = {
        "local_files_only": True,
        "trust_remote_code": model.trust_remote_code,
    }
    tokenizer = AutoTokenizer.from_pretrained(folder, **options)
    tokenizer.chat_template = model.chat_template or tokenizer.chat_template
    if not tokenizer.chat_template:
        raise EngineDeadError(
            "it has no chat template. Use an instruction-tuned model, or set chat_template"
        )
    with register_module_parameter_registration_hook(checkpoint):
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=choose_dtype(model.dtype),
            device_map=device_map(),
            output_loading_info=True,
            **options,
        )
    network, report = loaded
    if missing := sorted(report["missing_keys"]):
        # transformers would fill them with random numbers.
        raise EngineDeadError(f"its files lack {len(missing)} weights, such as {missing[0]}")
    for stack in network.modules():
        for layer in stack if isinstance(stack, torch.nn.ModuleList) else ():
            layer.register_forward_pre_hook(checkpoint)
    return _runner(network, model), Vocabulary(tokenizer, network)


def _runner(network: Any, model: Model) -> Runner:
    try:
        slots = Slots(network)
    except NotPackableError as reason:
        log.warning(
            "%s answers one call at a time, because %s. vLLM would be faster", model.name, reason
        )
        return Solo(network)
    pack_linear_layers(network)
    release_memory()
    return Batch(slots, room_beside(network))
