"""The full Gaussian process: its definition in GPflow, its closed forms and its fit."""
