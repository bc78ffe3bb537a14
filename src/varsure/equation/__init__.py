"""The model that predicts, prints and travels: its inputs and terms, in NumPy alone."""
