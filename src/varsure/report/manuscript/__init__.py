"""A manuscript for an author to start from."""
