"""A model as it is, scored on other patients, at one site or over several."""
