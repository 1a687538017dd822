"""Read a project: its files, its settings, and what each tool in it declares."""
