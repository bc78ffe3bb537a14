"""From rows to coefficients: bases, priors, Newton's method and Laplace's approximation."""
