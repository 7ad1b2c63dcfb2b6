"""Which models run, and on what."""

from typing import Literal, Self

from onrecord.language import languages, pack
from onrecord.settings.section import Section


class ModelSettings(Section):
    """Each is a hub name or a local path. Unset means the language's default, which the project measures."""

    device: Literal["cpu", "cuda"] = "cpu"
    recogniser: str = "openai/whisper-base"
    decider: str | None = None
    adapter: str | None = None
    embedder: str | None = None
    reranker: str | None = None
    cross_encoder: str | None = None
    voice: str = pack("en", "models")["voice"]
    _language: str = "en"

    @property
    def language(self) -> str:
        return self._language

    def speaking(self, language: str) -> Self:
        """With that language's defaults. One that has no pack is reported with the other mistakes of the file."""
        if language not in languages():
            return self
        voice = {} if "voice" in self.model_fields_set else {"voice": pack(language, "models")["voice"]}
        suited = self.model_copy(update=voice)
        suited._language = language
        return suited
