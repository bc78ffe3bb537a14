"""A model projected onto bands and whole numbers. The recommended model's job fits it."""

from varsure.methods.method import Method

METHOD = Method(
    "points",
    "Points card",
    "a points card, which is that projection onto bands and small whole numbers",
    in_brief="The shortlist's first features, cut into bands that score whole points. It can be "
    "added up by hand, usually at a small loss of accuracy.",
    rank=11.5,
    look=("#DDAA33", "-", "P"),
    picks="one_list",
    tasks=("binary", "survival"),
    most_features=None,
    takes_weights=True,
    takes_request=True,
    predict="varsure.methods.shortlist.inference:predict",
    compared_with=("formula", "shortlist"),
)
