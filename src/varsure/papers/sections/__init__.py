"""The sections that repeat the two papers' exhibits, declared as the report's own are."""
