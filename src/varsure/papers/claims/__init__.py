"""The audit of what the two sources claim."""
