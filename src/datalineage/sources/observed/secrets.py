"""What is taken out of a record before it is stored."""

from datalineage.sources.text import masked


def scrubbed(text: str) -> str:
    """SQL, a command or an address, without its passwords, keys and tokens."""
    return masked(text)
