"""Readers of what really ran. Each turns one tool's records into `Observations`."""
