"""Failures that an owner or a caller is told about."""


class OnRecordError(Exception):
    """A problem that the owner can mend. The message names the cause and the remedy, and is shown as it is."""


class SourceUnavailable(OnRecordError):
    """A catalog, document or diary cannot be trusted right now, so nothing is said from it."""


class UnknownReference(OnRecordError):
    """No item has this reference, or the row rule hides it."""


class SlotTaken(OnRecordError):
    """The time is not free, and nothing was written."""
