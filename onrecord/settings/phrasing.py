"""How answers are worded when `answers = "phrased"`."""

from pydantic import Field

from onrecord.settings.section import Section


class PhrasingSettings(Section):
    writer: str = Field("HuggingFaceTB/SmolLM2-360M-Instruct", min_length=1)
    """A GGUF file, `owner/repository/file.gguf` on the hub, or a SmolLM2 model to convert."""
    entailment: str | None = Field(None, min_length=1)
    """The model that checks each sentence: a hub name or a folder. Unset means the language pack's."""
    deadline_seconds: float = Field(1.2, gt=0, le=5)
    """The longest that a caller waits for the writer and the checks, before the passage is spoken as written."""
    threads: int | None = Field(None, ge=1, le=256)
    """The writer's. Unset means half the cores, which leaves the rest to other calls."""
    judge: str | None = Field(None, min_length=1)
    """The model with which `onrecord eval` judges phrased sentences. Unset means the language pack's."""
