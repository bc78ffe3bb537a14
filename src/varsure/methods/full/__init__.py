"""The best model on all features, which a shortlist is projected from."""
