"""Which models run, and on what."""

from typing import Literal

from onrecord.settings.section import Section


class ModelSettings(Section):
    """Each is a hub name or a local path. Unset means the default that the project measures."""

    device: Literal["cpu", "cuda"] = "cpu"
    recogniser: str = "openai/whisper-base"
    decider: str | None = None
    adapter: str | None = None
    embedder: str | None = None
    reranker: str | None = None
    voice: str = "en_US-ljspeech-medium"
