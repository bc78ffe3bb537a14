import pandas as pd
import pytest

from varsure.saved.model import save_model
from varsure.saved.writing import calibrated, model_facts


@pytest.fixture(scope="session")
def write_model():
    """Saves models that the study accepted, or else rejected, and returns their facts."""

    def write(folder, dataset, fold, preparation, models, referral, found=True):
        chance = pd.DataFrame({"method": list(models), "beats_chance": found})
        saved = calibrated(dataset, fold, preparation, models, referral, chance)
        save_model(saved, folder)
        return model_facts(saved, fold)

    return write
