import os

# Set before NumPy loads. Tests run side by side, and a job has one thread in the workflow too.
for name in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{name}_NUM_THREADS"] = "1"
