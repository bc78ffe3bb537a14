"""The saved model: its files, how it is written, and predictions from it."""
