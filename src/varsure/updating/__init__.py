"""Moving a model towards another hospital's patients, as far as their rows justify."""

CHANGES = ("auto", "intercept", "slope", "coefficients")
"""How a model may move: as far as the rows justify, or by the textbook's three refits."""
