"""dbt's Jinja: a sandbox, the context that templates see, and our own versions of the standard macros."""
