"""The projection of a full Gaussian process onto subsets of its features."""
