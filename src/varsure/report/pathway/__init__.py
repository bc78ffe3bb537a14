"""`pathway.html`: a testing pathway on one page, to be followed with a pocket calculator."""
