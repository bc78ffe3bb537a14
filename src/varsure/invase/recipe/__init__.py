"""The `varsure` recipe and ask-in-turn: one ensemble that predicts from any subset of features."""
