"""The words of what is written rather than spoken."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from babel.dates import format_datetime

from onrecord.language import pack
from onrecord.plaintext import printable
from onrecord.settings import Settings


def one_line(text: str) -> str:
    """With no line break or control character, a caller's words cannot pass for another line of a message."""
    return " ".join(printable(text).split())


class Writing:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @property
    def words(self) -> dict[str, Any]:
        return pack(self._settings.language, "routes")

    def when(self, moment: datetime) -> str:
        return format_datetime(moment, self.words["when"], ZoneInfo(self._settings.timezone), self._settings.language)

    def text(self, key: str, **pieces: str) -> str:
        return str(self.words["texts"][key].format(business=self._settings.name, **pieces))
