import pytest
from pydantic import ValidationError

from varsure.methods.invase.invase_settings import VARIANTS, PaperSettings


@pytest.mark.parametrize(
    ("change", "affected"),
    [
        ({"shaping_weight": 0.5}, {"invase_shaped"}),
        ({"min_variance": 0.1}, {"invase_uncertainty", "invase_shaped"}),
        ({"sparsity_weight": 0.5}, set(VARIANTS)),
    ],
)
def test_a_change_reaches_only_the_variants_that_read_it(change, affected):
    before, after = PaperSettings(), PaperSettings(**change)
    assert {m for m in VARIANTS if before.for_variant(m) != after.for_variant(m)} == affected


def test_the_authors_preset_fills_only_what_is_left_out():
    settings = PaperSettings(preset="authors", steps=5)
    assert (settings.steps, settings.predictor_layers) == (5, (200, 200))
    assert PaperSettings.model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize("wrong", [{"shaping_weight": -1}, {"selector_layers": [0]}, {"omega": 1}])
def test_a_wrong_setting_is_refused(wrong):
    with pytest.raises(ValidationError, match=next(iter(wrong))):
        PaperSettings(**wrong)
