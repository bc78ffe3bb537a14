"""Hamiltonian Monte Carlo over the hyperparameters, and the projection of its draws."""
