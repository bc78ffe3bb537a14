"""From a user's file to a dataset, and from a dataset to prepared folds."""
