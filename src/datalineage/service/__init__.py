"""One module for each use case. This is all that the command line and the client call."""
