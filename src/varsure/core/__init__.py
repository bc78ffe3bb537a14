"""What every other package stands on: errors, seeds, settings, wording and our own CSV files."""
