"""Whether the full model's lead comes from which values are missing."""

from varsure.core.wording import number
from varsure.evaluation.names import METRICS
from varsure.report.document import Blocks
from varsure.report.exhibits import Exhibit, Section
from varsure.report.results import Results

_LARGE = 0.25


def pattern_words(results: Results) -> str:
    """Only where the full model is clearly better, and the pattern is a large part of that."""
    if (rows := results.rows(MISSING_PATTERN.name)).empty:
        return ""
    alone, lead, recovers = (
        rows.set_index("measure").loc[m] for m in ("alone", "lead", "recovers")
    )
    if not (lead.low > 0 and recovers.low > 0 and recovers.value >= _LARGE * lead.value):
        return ""
    return (
        f"About {round(min(recovers.value / lead.value, 1), 1):.0%} of what all features add comes "
        f"from which values are missing (alone, {METRICS[results.outcome.headline]} "
        f"{number(alone.value, 2)}). Are they missing because of the outcome?"
    )


def _blocks(results: Results) -> Blocks:
    if results.is_found and (said := pattern_words(results)):
        yield (
            f"{said} If so, as when patients died before a test was done, that lead will not be "
            "there when a prediction is needed. The equation does not use it."
        )


MISSING_PATTERN = Exhibit(
    "missing_pattern",
    "What the pattern of missing values tells",
    "The headline score of which values are missing, alone. Then the full model's lead, and how "
    "much of that the pattern recovers. With 95% intervals.",
    needs="full shortlist|formula",
)
SECTION = Section("What missing values tell", 35, _blocks, shows_scores=True)
