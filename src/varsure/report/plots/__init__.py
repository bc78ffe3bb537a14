"""Each figure as a function from a table to a matplotlib `Figure`."""
