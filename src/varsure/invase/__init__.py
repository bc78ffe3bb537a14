"""Selection per patient, in PyTorch Lightning."""
