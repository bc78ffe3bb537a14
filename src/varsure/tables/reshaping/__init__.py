"""From several files, and several rows a patient, to one row for each prediction."""
