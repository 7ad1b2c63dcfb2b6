"""Everything that a call can change, and what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal


@dataclass(frozen=True)
class Book:
    kind: str
    item: str | None
    start: datetime
    name: str
    phone: str


@dataclass(frozen=True)
class Move:
    code: str
    start: datetime


@dataclass(frozen=True)
class Cancel:
    code: str


@dataclass(frozen=True)
class Callback:
    route: str
    name: str
    phone: str
    reason: str
    item: str | None = None


@dataclass(frozen=True)
class Text:
    """A text message. Code makes its words from the settings or a tool's result, and none of them are the caller's."""

    phone: str
    message: str
    route: str | None = None
    """None for a booking's confirmation."""
    booking: str | None = None
    """The code of the booking that it confirms."""


@dataclass(frozen=True)
class Request:
    """A transaction that the owner declared, with its slots' values as JSON."""

    transaction: str
    values: Mapping[str, Any]


Write = Book | Move | Cancel | Callback | Text | Request
Status = Literal["done", "taken", "gone", "failed", "unknown"]


@dataclass(frozen=True)
class Outcome:
    """Only `done` may be confirmed. After `taken` (the time is not free), `gone` (the item or the booking no longer
    exists) and `failed`, nothing was written. After `unknown`, something may have been."""

    status: Status
    result: Mapping[str, Any] = field(default_factory=dict)
