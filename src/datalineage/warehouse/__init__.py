"""Connections to the user's databases. All are read-only."""
