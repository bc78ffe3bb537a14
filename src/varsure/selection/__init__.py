"""Searches over subsets of features, and the choice of a size, for any `Projectable` model."""
