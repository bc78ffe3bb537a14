"""The best full model that a table allows, projected onto a short equation."""
