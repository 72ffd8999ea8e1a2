"""What goes to a model and what comes back, the same on every engine."""

from typing import Any, Literal

from pydantic import BaseModel


class Part(BaseModel, frozen=True):
    text: str


class Message(BaseModel, frozen=True):
    role: Literal["system", "user", "assistant"]
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)


def user(text: str) -> Message:
    return Message(role="user", parts=(Part(text=text),))


def assistant(text: str) -> Message:
    return Message(role="assistant", parts=(Part(text=text),))


class Request(BaseModel, frozen=True):
    """Fields left at their defaults stay out of the log's key, so new ones can be added."""

    messages: tuple[Message, ...]
    max_tokens: int
    """For the answer. The thinking budget comes on top."""
    temperature: float = 0.0
    top_p: float = 1.0
    json_schema: dict[str, Any] | None = None
    stop: tuple[str, ...] = ()
    """Strings that end the reply and are left out of it."""
    max_words: int | None = None
    """Stop, with finish "length", as soon as the answer has more words than this."""
    thinking: int | None = None
    """A budget in tokens. 0 asks the chat template not to think; None leaves it alone."""
    logprobs: int = 0
    """How many of the answer's first tokens to keep alternatives for."""
    seed: int | None = None
    """Set by the log, from its key. Only the embedded engine uses it."""
    adapter: str | None = None
    """Set by the pool: the LoRA adapter that answers."""

    @property
    def allowance(self) -> int:
        return self.max_tokens + (self.thinking or 0)

    def chat(self) -> list[dict[str, str]]:
        return [{"role": message.role, "content": message.text} for message in self.messages]


TOP_LOGPROBS = 5


class Token(BaseModel, frozen=True):
    """Log-probabilities are taken after the schema's mask and before temperature."""

    text: str
    logprob: float
    top: tuple[tuple[str, float], ...]


class Usage(BaseModel, frozen=True):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0


Finish = Literal["stop", "length", "filtered"]


class Reply(BaseModel, frozen=True):
    text: str
    thinking: str = ""
    logprobs: tuple[Token, ...] = ()
    finish: Finish = "stop"
    usage: Usage = Usage()
    seconds: float = 0.0
