"""Scores, intervals and verdicts, computed from tables of predictions."""
