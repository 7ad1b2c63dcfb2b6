"""Fetching, converting and running the local models."""

import os

# onnxruntime reads this once, as it loads, and reports to its maker unless it is set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# OpenMP's idle threads otherwise spin for milliseconds. As soon as anything else wants a core, they spin while waiting
# for a thread that is not running, and a recognition takes seconds.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
# NumPy's matrices here are small, and OpenBLAS's idle threads would spin through the recognition that follows.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
