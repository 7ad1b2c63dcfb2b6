"""What the ways of sending a message have in common."""

import os
from typing import Protocol

from onrecord.errors import OnRecordError
from onrecord.routes.outbox import Delivery


class Undelivered(Exception):
    """Its message is logged and shown to staff, so it never quotes a server's answer, which may hold a number."""

    def __init__(self, cause: str, final: bool = False) -> None:
        super().__init__(cause)
        self.final = final
        """Trying again would not help."""


class Carrier(Protocol):
    def send(self, delivery: Delivery) -> None:
        """Returns once the other side has accepted it, or raises `Undelivered`."""


def secret(setting: str, variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value:
        raise OnRecordError(f"{setting} names the variable {variable}, which is not set. Put the secret in it.")
    if not (value.isascii() and value.isprintable()):
        raise OnRecordError(f"The variable {variable} holds a character that is not plain ASCII. Copy it again.")
    return value


def unreachable(error: BaseException) -> Undelivered:
    """The system's own words for a failed connection, from under whatever a library wrapped them in."""
    while inner := error.__cause__ or error.__context__:
        if isinstance(error, OSError) and (error.strerror or isinstance(error, TimeoutError)):
            break
        error = inner
    if isinstance(error, TimeoutError):
        return Undelivered("The server did not answer in time.")
    if isinstance(error, ConnectionError) and error.errno:
        return Undelivered(f"The connection failed: {os.strerror(error.errno)}.")
    return Undelivered(f"The connection failed: {getattr(error, 'strerror', None) or type(error).__name__}.")
