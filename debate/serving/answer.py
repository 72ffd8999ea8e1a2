"""Telling a model's answer from its thinking while the text is still arriving."""

from debate.serving.messages import Finish, Request
from debate.text.words import count_words
from judges.thinking import CLOSE, split_thinking


class Answer:
    """Collects one reply's text, for every engine alike."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.raw = ""
        self.reasoning = ""
        """Thinking that a server delivered in a field of its own."""
        self._next_count = request.max_words or 0

    def has_enough_words(self) -> bool:
        limit = self._request.max_words
        if limit is None or len(self.raw) < self._next_count:
            return False
        words = count_words(self.split("length")[1])
        # Every further word takes a character at least, so counting sooner is wasted.
        self._next_count = len(self.raw) + limit - words
        return words > limit

    def split(self, finish: Finish) -> tuple[str, str]:
        """The thinking and the answer."""
        # Some templates open the thinking themselves, so a cut-off one shows no tag at all.
        unclosed = self._request.thinking and not self.reasoning and CLOSE not in self.raw
        if unclosed and finish == "length" and self._request.json_schema is None:
            return "\n".join(split_thinking(self.raw)).strip(), ""
        thinking, text = split_thinking(self.raw)
        return f"{self.reasoning}\n{thinking}".strip(), text
