"""Separating a model's thinking from its answer."""

OPEN, CLOSE = "<think>", "</think>"


def split_thinking(text: str) -> tuple[str, str]:
    """The thinking and the answer. A template may supply the opening tag, and a limit may cut
    off the closing one."""
    if text.lstrip().startswith("{"):
        # Tags inside a JSON answer are quoted from elsewhere.
        return "", text.strip()
    thinking, _, rest = text.rpartition(CLOSE)
    answer, _, unfinished = rest.partition(OPEN)
    thinking = f"{thinking}\n{unfinished}".replace(OPEN, "").replace(CLOSE, "")
    return thinking.strip(), answer.strip()
