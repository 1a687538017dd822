"""DataFrame libraries, lowered into plans."""
