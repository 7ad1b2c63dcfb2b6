"""Sentences to sound, through Piper."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from piper_tts import PiperConfig, PiperVoice, SynthesisConfig

from models.audio import THREADS, Samples, onnx_session, resample, silence
from models.cache import prepared, published
from models.priority import give_way
from onrecord.errors import OnRecordError
from onrecord.sentence import Sentence

VOICES = "rhasspy/piper-voices"
VOICE_RATE = 24_000
AUDIBLE = 0.01
BREATH = 0.12
"""Seconds between the parts of a sentence that Piper says separately."""


def voice_file(name: str) -> Path:
    """`name` is a voice of Piper's collection, or the path of an `.onnx` file with its `.onnx.json` beside it."""
    if name.endswith(".onnx"):
        return Path(name)
    parts = re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", name)
    if not parts:
        raise OnRecordError(f"{name!r} is not a Piper voice. Give a name like en_US-ljspeech-medium, or an .onnx file.")
    place = f"{parts[2]}/{parts[1]}/{parts[3]}/{parts[4]}"

    def build(folder: Path) -> None:
        wanted = [f"{place}/{file}" for file in (f"{name}.onnx", f"{name}.onnx.json", "MODEL_CARD")]
        with published(VOICES, wanted, folder) as files:
            if not all((files / file).is_file() for file in wanted[:2]):
                raise OnRecordError(f"{VOICES} has no voice {name}. Choose another under [models] in agent.toml.")
            for file in (files / place).iterdir():
                shutil.move(file, folder)
        # The card holds the voice's own licence. Some mirrors leave it out.
        if not (folder / "MODEL_CARD").exists():
            link = f"https://huggingface.co/{VOICES}/blob/main/{place}/MODEL_CARD"
            (folder / "MODEL_CARD").write_text(f"The download held no card. Read this voice's licence at {link}\n")

    return prepared(name, build) / f"{name}.onnx"


class Voice:
    """Shared by all calls, which take turns. A `steady` voice says the same sentence the same way each time."""

    def __init__(self, name: str, *, steady: bool = False) -> None:
        self.file = voice_file(name)
        # The allocator keeps a heap for each thread, and each that synthesised would grow by some 100 MB.
        self._thread = ThreadPoolExecutor(1, "voice", give_way)
        try:
            config = PiperConfig.from_dict(json.loads(Path(f"{self.file}.json").read_bytes()))
            session = self._thread.submit(onnx_session, self.file, THREADS).result()
            self._piper = PiperVoice(session=session, config=config)
        except Exception as error:
            raise OnRecordError(
                f"Could not load the voice {name}: {error}\nIt needs an .onnx file with its .onnx.json beside it."
            ) from error
        self._noise = 0.0 if steady else None

    def say(self, sentence: Sentence, pace: float = 1.0) -> Samples:
        """The sentence at `VOICE_RATE`, with no silence around it."""
        config = self._piper.config
        style = SynthesisConfig(
            length_scale=config.length_scale / pace, noise_scale=self._noise, noise_w_scale=self._noise, volume=0.8
        )
        parts = [silence(0)]
        for chunk in self._thread.submit(list, self._piper.synthesize(sentence.speech, style)).result():
            parts += [chunk.audio_float_array, silence(BREATH, config.sample_rate)]
        # A stream resampler would hold back the end of the sentence.
        samples = resample(np.concatenate(parts), config.sample_rate, VOICE_RATE)
        audible = np.flatnonzero(np.abs(samples) > AUDIBLE)
        edge = VOICE_RATE // 100
        return samples[max(0, audible[0] - edge) : audible[-1] + 3 * edge] if len(audible) else silence(0)
