"""Fingerprints: equal strings mean equal computations, in any process."""

from hashlib import blake2b

Fingerprint = str

_LONGEST = 96


def mix(op: str, *parts: str) -> Fingerprint:
    """Short expressions stay as they are, since hashing each node would cost more than binding it."""
    text = f"{op}({','.join(parts)})"
    return text if len(text) <= _LONGEST else digest(text)


def digest(text: str) -> Fingerprint:
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=12).hexdigest()
