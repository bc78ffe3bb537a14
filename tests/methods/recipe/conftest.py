import pytest

from varsure.methods.recipe.fitting import fit_folds
from varsure.methods.recipe.recipe_settings import METHODS, RecipeSettings


@pytest.fixture(scope="session")
def fit():
    """Fits both methods briefly on one fold, and gives the models by method."""

    def fit(fold, methods=METHODS, output=None, **settings):
        settings = RecipeSettings(**{"steps": 80, "members": 2} | settings)
        models, _ = fit_folds([fold], settings, methods, output=output)
        return {method: by_split[fold.split] for method, by_split in models.items()}

    return fit
