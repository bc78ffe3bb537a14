"""The papers' data: the Wisconsin table and the generated problems."""
