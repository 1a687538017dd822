"""Joins what really ran to what the source says. Where both know a job or a table, the source speaks for it."""
