"""A small evaluator of Python. It knows the language and some of its standard library, and nothing about data."""
