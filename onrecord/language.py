"""Language packs: all the words that the agent says or listens for, as data in `languages/<code>/`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from onrecord.errors import OnRecordError

PACKS = Path(__file__).parent / "languages"


def languages() -> list[str]:
    return sorted(folder.name for folder in PACKS.iterdir() if folder.is_dir())


@cache
def pack(language: str, name: str) -> dict[str, Any]:
    """The file `name` of a language pack. The result is shared, so callers leave it unchanged."""
    if language not in languages():
        raise OnRecordError(f"There is no language pack {language!r}. Choose from: {', '.join(languages())}.")
    return tomllib.loads((PACKS / language / f"{name}.toml").read_text(encoding="utf-8"))
