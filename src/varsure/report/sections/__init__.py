"""A module for each section. Its `SECTION` declares its exhibits whole."""
