"""Stable hashes. Stored runs depend on them, so the recipe must not change."""

import hashlib
import json


def digest(*parts: object) -> str:
    """128 bits, in hex, of any values that JSON can hold."""
    encoded = json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()
    return hashlib.sha256(encoded).hexdigest()[:32]
