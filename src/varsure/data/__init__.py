"""Tables in, prepared folds out, and the records that every method returns."""
