"""Send a report to where the decision is made."""
