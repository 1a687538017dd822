"""Judge a pull request: two graphs in, a report out."""
