"""Compare two worlds: what a change breaks, what it silently alters, and what it leaves alone."""
