"""A log with nothing of a caller in it.

OnRecord's own messages are written to hold none. Nobody can promise that of an exception's text or of a library's
message, which quote whatever they were given, so of those only the place and the type are logged."""

import logging
import os
import sys
import threading
import traceback
from copy import copy

from onrecord.errors import SourceUnavailable

OURS = ("onrecord", "models", "processors", "pipeline", "evals")
FORMAT = "%(asctime)s %(levelname)s %(message)s"

log = logging.getLogger(__name__)


class Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record = copy(record)
        error = record.exc_info[1] if record.exc_info else None
        record.exc_info = record.exc_text = None
        if record.name.partition(".")[0] not in OURS:
            record.msg, record.args = f"Reported by {record.name} in {record.funcName}, line {record.lineno}", None
        return super().format(record) + (_without_text(error) if error else "")


def _without_text(error: BaseException) -> str:
    # This one speaks of the owner's files and databases.
    cause = f": {error}" if isinstance(error, SourceUnavailable) else ""
    return f"\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}{cause}"


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter((logging.Formatter if os.environ.get("ONRECORD_LOG_DETAILS") == "1" else Discreet)(FORMAT))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # Python would print these itself, text and all.
    threading.excepthook = lambda failed: log.error("A thread failed", exc_info=failed.exc_value)
    sys.unraisablehook = lambda failed: log.error("A clean-up failed", exc_info=failed.exc_value)
