"""Words that the referral rules share."""

__all__ = ["FLAGS", "REJECTED", "basis", "percent", "share"]

FLAGS = (
    "Name the risk at which you act with --threshold, and the misses you accept with --max-missed."
)
REJECTED = "The study did not show that this model predicts, so every case is referred."


def basis(is_grouped: bool, is_held_out: bool, is_weighted: bool) -> str:
    """What a promise rests on, as sentences that follow it."""
    whom = " It is about patients, each counted once however many rows they have." * is_grouped
    if not is_held_out:
        return f"{whom} It rests on cross-validation, and so is approximate."
    return whom + " The patients are weighted, so it is approximate." * is_weighted


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def share(measured: float) -> str:
    """In whole percent, where that does not turn a few into none or most into all."""
    return f"{measured:.1%}" if 0 < min(measured, 1 - measured) < 0.005 else f"{measured:.0%}"
