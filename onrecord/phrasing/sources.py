"""Which model checks phrased answers, and which judges them in an evaluation."""

from typing import Literal

from onrecord.errors import OnRecordError
from onrecord.language import PACKS, pack
from onrecord.settings import Settings


def checker(settings: Settings, role: Literal["entailment", "judge"]) -> str:
    """There is no fallback to another language's model, which would pass sentences that it cannot read."""
    language, remedy = settings.language, 'Set answers = "verbatim" in agent.toml'
    if not (PACKS / language / "phrasing.toml").exists():
        raise OnRecordError(f"The language pack {language!r} has no checks for phrased answers. {remedy}.")
    if source := getattr(settings.phrasing, role) or pack(language, "phrasing").get("models", {}).get(role):
        return str(source)
    raise OnRecordError(
        f"The language pack {language!r} names no {role} model, so phrased answers could not be checked. "
        f"{remedy}, or phrasing.{role} to a model that was trained for entailment in this language."
    )
