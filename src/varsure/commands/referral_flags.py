"""The flags that say when to act and whom to refer, shared by `analyze` and `update`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from varsure.core.errors import InputError

__all__ = ["add_referral_flags", "referral_of"]


def add_referral_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--threshold", type=float, metavar="P", help="the risk at which you act, such as 0.2"
    )
    promise = parser.add_mutually_exclusive_group().add_argument
    accepted = "that you accept among cases that are not referred"
    promise(
        "--max-error",
        type=float,
        metavar="RATE",
        help=f"the error rate {accepted} (0.05); for regression, the share of cases to refer",
    )
    promise(
        "--max-missed",
        type=float,
        metavar="RATE",
        help=f"the missed positives {accepted}; with --threshold, the share of events ruled out",
    )


def referral_of(arguments: Namespace) -> dict[str, Any]:
    """The entries of `ReferralSettings` that were given."""
    given: dict[str, Any] = {}
    risks = {"max_error": "error", "max_missed": "missed_positive", "threshold": None}
    for key, risk in risks.items():
        if (share := getattr(arguments, key)) is None:
            continue
        if not 0 < share < 1:
            flag = f"--{key.replace('_', '-')}"
            raise InputError(f"{flag} lies between 0 and 1, not {share:g}: write 20% as 0.2.")
        given |= {"risk": risk, "rate": share} if risk else {key: share}
    return given
