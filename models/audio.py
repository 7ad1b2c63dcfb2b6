"""Sound as the models take it: one channel of floats from -1 to 1."""

import os
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
import soxr
from numpy.typing import NDArray

from onrecord.errors import OnRecordError

Samples = NDArray[np.float32]

RATE = 16_000
"""Samples a second, for voice detection and recognition."""
WINDOW = 512
"""Samples that voice detection judges at a time."""
LONGEST_SPEECH = 120
"""Seconds in one turn."""
THREADS = min(4, os.process_cpu_count() or 1)
"""Models this small gain nothing from more."""


def from_pcm(pcm: bytes) -> Samples:
    return np.frombuffer(pcm, np.int16).astype(np.float32) / np.float32(32768)


def to_pcm(samples: Samples) -> bytes:
    return np.asarray(samples.clip(-1, 1) * 32767, np.int16).tobytes()


def silence(seconds: float, rate: int = RATE) -> Samples:
    return np.zeros(round(seconds * rate), np.float32)


def resample(samples: Samples, rate: int, to: int = RATE) -> Samples:
    return samples if rate == to else np.asarray(soxr.resample(samples, rate, to), np.float32)


def read_audio(path: Path) -> Samples:
    try:
        if not path.is_file():
            raise OnRecordError(f"There is no audio file {path}.")
        with soundfile.SoundFile(path) as file:
            if file.frames > LONGEST_SPEECH * file.samplerate:
                raise OnRecordError(f"{path} is longer than one turn may be: {LONGEST_SPEECH} seconds.")
            samples = file.read(dtype="float32", always_2d=True).mean(axis=1)
            return resample(np.nan_to_num(samples).clip(-1, 1), file.samplerate)
    except (soundfile.SoundFileError, OSError, TypeError, ValueError) as error:
        raise OnRecordError(f"Could not read {path} as audio. Give a WAV, FLAC, Ogg or MP3 file.") from error


def onnx_session(model: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    # An idle thread that spins takes its core from whichever model runs next.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The arena keeps, for good, what the longest sentence needed.
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
