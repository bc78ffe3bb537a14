"""The model that predicts, prints and travels: its inputs, terms and gaps, in NumPy alone."""
