"""`claims.csv`: every audited claim of both sources, with its verdict."""

from pathlib import Path

import pandas as pd

from varsure.papers.claims import invase, projection
from varsure.papers.claims.published import PublishedStudy
from varsure.papers.claims.verdict import Claim

__all__ = ["audit", "claims"]


def audit(results: Path) -> dict[str, list[Claim]]:
    """Each source's claims. Only `wdbc` and `friedman` count, never the published protocol."""
    wdbc, friedman = (PublishedStudy(Path(results, name)) for name in ("wdbc", "friedman"))
    return {
        invase.SOURCE: invase.all_claims(wdbc),
        projection.SOURCE: [projection.friedman_claim(friedman), *projection.density_claims(wdbc)],
    }


def claims(results: Path) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "claim": claim.claim,
            "source": source,
            "published": _published(claim),
            "ours": claim.ours.value,
            "low": claim.ours.low,
            "high": claim.ours.high,
            "verdict": claim.verdict,
            "key": claim.key,
            "measure": claim.measure,
            "holds_if": claim.rule,
            "guessed": claim.guessed,
        }
        for source, audited in audit(results).items()
        for claim in audited
    )


def _published(claim: Claim) -> float | str:
    published = claim.published
    return published if isinstance(published, str) else round(published, claim.decimals)
