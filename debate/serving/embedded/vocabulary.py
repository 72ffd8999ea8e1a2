"""Between a model's tokens and text."""

import re
from typing import Any

import llguidance.hf
from jinja2 import TemplateError

from debate.serving.engine import RejectedError
from debate.serving.messages import Request, assistant, user
from judges.thinking import CLOSE, OPEN


class Vocabulary:
    def __init__(self, tokenizer: Any, network: Any) -> None:
        self._tokenizer = tokenizer
        config = network.config.get_text_config()
        added = tokenizer.added_tokens_decoder
        self._control = {
            number: token.content
            for number, token in added.items()
            if token.special and token.content not in (OPEN, CLOSE)
        }
        self._control_text = re.compile("|".join(map(re.escape, self._control.values())) or "(?!)")
        self.think_token = next((n for n, token in added.items() if token.content == OPEN), None)
        self.end_tokens = self._end_of_turn()
        for source in (tokenizer, config, network.generation_config):
            named = getattr(source, "eos_token_id", None)
            self.end_tokens.update([named] if isinstance(named, int) else named or ())
        self.guide = llguidance.hf.from_tokenizer(
            tokenizer, max(config.vocab_size, len(tokenizer)), sorted(self.end_tokens)
        )

    def prompt(self, request: Request) -> tuple[list[int], bool]:
        """The prompt's tokens, and whether it leaves the model in the middle of thinking."""
        try:
            text = self._render(request)
            text.encode()
        except (TemplateError, ValueError) as error:
            raise RejectedError(f"the messages do not fit the chat template: {error}") from None
        return self._encode(text), text.rstrip().endswith(OPEN)

    def spell(self, token: int) -> bytes:
        return b"" if token in self._control else self.guide.decode_bytes([token])

    def label(self, token: int) -> str:
        return self.guide.decode_str([token])

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _render(self, request: Request) -> str:
        chat = [turn | {"content": self._defuse(turn["content"])} for turn in request.chat()]
        options = {"add_generation_prompt": True, "tokenize": False}
        if request.thinking is not None:
            options["enable_thinking"] = bool(request.thinking)

        def render(turns: list[dict[str, str]]) -> str:
            return str(self._tokenizer.apply_chat_template(turns, **options))

        if [turn["role"] for turn in chat[:2]] != ["system", "user"]:
            return render(chat)
        system, first, *rest = chat
        try:
            # Some templates drop a system message in silence.
            if (text := render(chat)) != render(chat[1:]):
                return text
        except TemplateError:
            pass
        return render([first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest])

    def _defuse(self, text: str) -> str:
        """A speech that spells out a control token must not end the judge's turn."""
        return self._control_text.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", text)

    def _end_of_turn(self) -> set[int]:
        """The token with which the template closes an answer, which configs often leave out."""
        answer = "Certainly."
        chat = Request(messages=(user("Ready?"), assistant(answer)), max_tokens=1).chat()
        text = self._tokenizer.apply_chat_template(chat, tokenize=False)
        _, found, after = text.rpartition(answer)
        return set(self._encode(after.strip())[:1]) & self._control.keys() if found else set()
