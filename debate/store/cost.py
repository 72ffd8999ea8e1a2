"""What a result took to make."""

from dataclasses import dataclass


@dataclass
class Cost:
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0

    def row(self) -> tuple[int, int, int, int]:
        return self.calls, self.prompt_tokens, self.completion_tokens, self.cached_tokens
