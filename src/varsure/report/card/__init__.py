"""card.html: the points card, to print on one page."""
