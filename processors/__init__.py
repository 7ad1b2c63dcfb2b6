"""One thin Pipecat processor for each stage of a turn."""

import models  # noqa: F401  (turns telemetry off before Pipecat loads onnxruntime)
