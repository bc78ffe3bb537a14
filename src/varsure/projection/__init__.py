"""Selection for everyone, by projecting a Gaussian process in GPflow."""
