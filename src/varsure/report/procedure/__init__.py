"""The Methods of a report and of a manuscript: enough for a reader to repeat the work."""
