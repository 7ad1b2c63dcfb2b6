"""Assembly of the Pipecat pipeline, its transports, the server and the command line."""

import models  # noqa: F401  (turns telemetry off before Pipecat loads onnxruntime)
