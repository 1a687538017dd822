"""Resolve a plan against the schemas of its inputs."""
