"""Lower SQL text into plans. The only package that imports sqlglot."""
