"""Words that a renderer leaves in SQL where it could not work out the text."""

import re

# An `unknown` one may name any column. An `opaque` one is a value whose reads the renderer answers for.
MARKER = re.compile(r"__(unknown|opaque)_([a-z0-9]+(?:_[a-z0-9]+)*)__", re.I)
# In a star's EXCEPT list, it lets the other names be absent.
IF_PRESENT = "__if_present__"


def marker(label: str, opaque: bool = False) -> str:
    return f"__{'opaque' if opaque else 'unknown'}_{label}__"


def is_opaque(name: str) -> bool:
    found = MARKER.fullmatch(name)
    return found is not None and found[1].lower() == "opaque"


def as_placeholders(text: str) -> str:
    return MARKER.sub(r"${\2}", text) if "__" in text else text
