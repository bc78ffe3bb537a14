"""The settings of a study that its Methods must state."""

from collections.abc import Iterable

from varsure.core.base_settings import Settings
from varsure.methods.pathway.request import PathwayRequest
from varsure.methods.shortlist.constraints import ListRequest
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings

__all__ = ["Asked", "Sentences"]

Sentences = Iterable[str]
"""One that does not apply is empty."""


class Asked(Settings):
    """The first three are as the shortlist's job takes them."""

    settings: ShortlistSettings = ShortlistSettings()
    request: ListRequest = ListRequest()
    pathway_request: PathwayRequest | None = None
    imputations: int = 0
    seed: int = 0
    methods: tuple[str, ...] = ()
    """All that ran, though the tables may hold only those that the report shows."""
