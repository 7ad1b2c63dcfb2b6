"""Fetching, converting and running the local models."""

import os

# onnxruntime reads this once, as it loads, and reports to its maker unless it is set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
