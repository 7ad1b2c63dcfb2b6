"""Failures that an owner or a caller is told about."""

from collections.abc import Sequence
from difflib import get_close_matches


class OnRecordError(Exception):
    """A problem that the owner can mend. The message names the cause and the remedy, and is shown as it is."""


class SourceUnavailable(OnRecordError):
    """A catalog, document or diary cannot be trusted right now, so nothing is said from it."""


class UnknownReference(OnRecordError):
    """No item has this reference, or the row rule hides it."""


class SlotTaken(OnRecordError):
    """The time is not free, and nothing was written."""


def suggestion(word: str, known: Sequence[str]) -> str:
    """The end of a message about a word that may be misspelt."""
    names = {name.lower(): name for name in reversed(known)}
    return "".join(f" Did you mean {names[close]!r}?" for close in get_close_matches(word.lower(), names, n=1))


def loggable(error: Exception) -> str:
    """Only the project's own messages are sure to hold no names or numbers."""
    return str(error) if isinstance(error, OnRecordError) else type(error).__name__
