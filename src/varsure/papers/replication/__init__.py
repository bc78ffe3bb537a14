"""The two papers' central claims, tested on many problems and pooled."""
