"""Which contestants a judge might take for its own."""

import re

from debate.store.manifest import Entrant

# Tried in turn, so a distilled or tuned model goes with the weights that it started from.
_KNOWN = {
    "llama": "llama|vicuna|tulu",
    "qwen": "qwen|qwq|qvq",
    "mistral": "mistral|mixtral|ministral|magistral|codestral|devstral|zephyr-7b",
    "gemma": "gemma",
    "phi": r"(?<![a-z])phi(?![a-z])",
    "starcoder": "starcoder|starchat",
    "smollm": "smollm|smolvlm",
    "glm": "glm",
}


def family(entrant: Entrant) -> str:
    """The family that the config gives, or else one read from the model's name."""
    if entrant.family:
        return entrant.family.casefold()
    name = _bare_name(entrant)
    known = (family for family, pattern in _KNOWN.items() if re.search(pattern, name))
    stem = re.match(r"[^\W\d_]+", name)
    return next(known, stem[0] if stem else name)


def same_model(one: Entrant, other: Entrant) -> bool:
    # Two folders often share a name, such as "final", and nothing else.
    by_name = _bare_name(one) == _bare_name(other) and {one.origin, other.origin} != {"folder"}
    return one.fingerprint == other.fingerprint or by_name


def same_family(one: Entrant, other: Entrant) -> bool:
    return same_model(one, other) or family(one) == family(other)


def _bare_name(entrant: Entrant) -> str:
    return entrant.model.rpartition("/")[2].casefold()
