"""Kernels, exact and FIC covariances, and expectation propagation, in NumPy and LAPACK."""
