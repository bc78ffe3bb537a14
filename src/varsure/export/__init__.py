"""A model as a program of its own: one list of steps, and a printer for each language."""
