"""What INVASE and the recipe share: stacked networks, their training and their NumPy twins."""
