"""Questioning a table before a model is judged by it, or updated on it."""
