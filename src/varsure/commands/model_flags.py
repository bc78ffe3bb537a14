"""What the commands that take a MODEL say of it."""

__all__ = ["MODEL_HELP"]

MODEL_HELP = "a study's folder, its model/ or equation.json, or a typed .yaml"
