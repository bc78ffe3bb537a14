"""Figures, tables and documents, drawn from result tables."""
