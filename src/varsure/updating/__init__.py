"""Moving a model towards another hospital's patients, as far as their rows justify."""

from typing import Literal

Change = Literal["auto", "intercept", "slope", "coefficients"]
"""How a model may move: as far as the rows justify, or by the textbook's three refits."""
TASKS = ("binary", "survival", "regression")
"""Those of the models that can be updated."""
