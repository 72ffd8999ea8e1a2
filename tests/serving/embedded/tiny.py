"""Tiny random models with a byte-level tokenizer, and plain `generate` as the oracle."""

from contextlib import asynccontextmanager

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

from debate.config import Model
from debate.serving.embedded.launcher import EmbeddedLauncher
from debate.serving.messages import Request, user

TEMPLATE = (
    "{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
)
VERDICT = {
    "type": "object",
    "properties": {"winner": {"enum": ["A", "B"]}, "reasons": {"type": "string"}},
    "required": ["winner", "reasons"],
    "additionalProperties": False,
}


def make_tokenizer(template=TEMPLATE):
    # A quote joins A in one token, but not B.
    merges = [("Ġ", '"'), ('Ġ"', "A")]
    pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *("".join(pair) for pair in merges)]
    backend = Tokenizer(models.BPE({piece: n for n, piece in enumerate(pieces)}, merges))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(["<|eos|>", "<|turn|>", "<|end|>", "<think>", "</think>"])
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|eos|>", chat_template=template
    )


def save_model(folder, kind="llama", template=TEMPLATE, **settings):
    tokenizer = make_tokenizer(template)
    sizes = {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 8,
        "max_position_embeddings": 2048,
        "initializer_range": 0.3,
        "tie_word_embeddings": False,
        "eos_token_id": tokenizer.eos_token_id,
        "bos_token_id": None,
        "pad_token_id": None,
    } | settings
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, **{k: v for k, v in sizes.items() if v != "unset"})
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def launcher(folder, **settings):
    entry = {"model": str(folder), "name": "tiny", "dtype": "float32"} | settings
    return EmbeddedLauncher(folder, Model.model_validate(entry))


@asynccontextmanager
async def serving(folder, **settings):
    started = launcher(folder, **settings)
    try:
        yield await started.start()
    finally:
        await started.stop()


def ask(text, max_tokens=12, **fields):
    return Request(messages=(user(text),), max_tokens=max_tokens, **fields)


class Plain:
    def __init__(self, folder):
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.network = AutoModelForCausalLM.from_pretrained(
            folder, dtype=torch.float32, attn_implementation="eager"
        )

    def prompt(self, request, then=""):
        text = self.tokenizer.apply_chat_template(
            request.chat(), add_generation_prompt=True, tokenize=False
        )
        return self.tokenizer(text + then, add_special_tokens=False, return_tensors="pt").input_ids

    def generate(self, request):
        """The greedy tokens' texts and log-probabilities, short of the end token."""
        prompt = self.prompt(request)
        ends = [self.tokenizer.eos_token_id, self.tokenizer.get_vocab().get("<|end|>", -1)]
        output = self.network.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=request.max_tokens,
            do_sample=False,
            eos_token_id=[end for end in ends if end >= 0],
            pad_token_id=ends[0],
            output_logits=True,
            return_dict_in_generate=True,
        )
        tokens = output.sequences[0, prompt.shape[1] :].tolist()
        return [
            (self.tokenizer.decode([token]), float(logits[0].log_softmax(-1)[token]))
            for token, logits in zip(tokens, output.logits, strict=True)
            if token not in ends
        ]

    @torch.inference_mode()
    def log_odds(self, request):
        """For A against B, as the verdict's winner."""
        logits = self.network(self.prompt(request, '{"winner": "')).logits[0, -1]
        a, b = self.tokenizer.convert_tokens_to_ids(["A", "B"])
        return float(logits[a] - logits[b])
