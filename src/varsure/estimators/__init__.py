"""The scikit-learn wrappers."""
