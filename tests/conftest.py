import gc
import os

# Set before NumPy loads. Tests run side by side, and a job has one thread in the workflow too.
for name in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{name}_NUM_THREADS"] = "1"
# Collecting garbage while torch and TensorFlow load would double the time that they take.
gc.set_threshold(200_000)
