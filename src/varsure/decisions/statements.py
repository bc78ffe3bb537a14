"""Words that the referral rules share."""

__all__ = ["NOT_ADVISED", "REJECTED", "SITES", "basis", "percent", "risk_words", "share"]

SITES = "its intervals allow for differences between sites. A local update narrows them"
REJECTED = "The study did not show that this model predicts, so every case is referred."
NOT_ADVISED = (
    "Referring those whom the model is least sure of did not clearly beat referring at random, "
    "so it is not recommended."
)


def basis(is_grouped: bool, is_held_out: bool, is_weighted: bool) -> str:
    """What a promise rests on, as sentences that follow it."""
    once = " It is about patients, each counted once however many rows they have."
    whom = once if is_grouped else ""
    if not is_held_out:
        return f"{whom} It rests on cross-validation, and so is approximate."
    return f"{whom} The patients are weighted, so it is approximate." if is_weighted else whom


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def risk_words(risk: float, threshold: float | None) -> str:
    """Never 0% or 100%, and never rounded across the threshold."""
    if not 0.001 <= risk <= 0.99:
        return "under 0.1%" if risk < 0.5 else "over 99%"
    decimals = int(risk < 0.095)
    while threshold and risk < threshold <= round(risk, decimals + 2) and decimals < 4:
        decimals += 1
    return f"{risk:.{decimals}%}"


def share(measured: float) -> str:
    """In whole percent, where that does not turn a few into none or most into all."""
    return f"{measured:.1%}" if 0 < min(measured, 1 - measured) < 0.005 else f"{measured:.0%}"
