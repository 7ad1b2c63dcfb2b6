"""Assembly of the Pipecat pipeline, its transports, the server and the command line."""

import os

import models  # noqa: F401  (turns telemetry off before Pipecat loads onnxruntime)

# Left alone, Pipecat's logger prints every frame, transcripts included. `pipeline.worker` passes on its warnings.
os.environ["LOGURU_AUTOINIT"] = "False"
