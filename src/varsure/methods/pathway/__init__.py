"""The full model projected onto a growing series of feature sets. The shortlist's job fits it."""

from varsure.methods.method import Method

METHOD = Method(
    "pathway",
    "Pathway",
    "a testing pathway, which is that projection onto a growing series of tests",
    in_brief="A few tests for everyone, and further ones only while the decision is in doubt. It "
    "is built for one threshold, and saves cost rather than ranking patients well.",
    rank=11.7,
    look=("#CC3311", "-", "^"),
    picks="in_turn",
    tasks=("binary", "survival"),
    most_features=None,
    takes_weights=True,
    takes_request=True,
    needs_threshold=True,
    predict="varsure.methods.pathway.inference:predict",
    compared_with=("shortlist", "full"),
    brings=("shortlist", "full"),
)
