"""What every method shares: the result that it returns, and its estimator's frame."""
