"""What every other package stands on: errors, findings, seeds, settings and wording."""
