"""Other ways to choose features, compared with projection on the same splits."""
