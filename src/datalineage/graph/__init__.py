"""One graph across tools: names stitched together, bound in dependency order."""
