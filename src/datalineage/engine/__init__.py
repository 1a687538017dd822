"""Lower code to plans, and bind plans to schemas. Pure: no I/O."""
