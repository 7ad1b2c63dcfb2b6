"""Where a call stands between two turns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any, Literal

from onrecord.actions import Answer, Person, Search
from onrecord.catalog.values import Criterion, Order
from onrecord.sentence import Sentence
from onrecord.store.diary import Booking
from onrecord.transfer import Transfer
from onrecord.turn import Asking
from onrecord.writes import Text, Write

Operation = Literal["book", "move", "cancel", "callback", "text", "request"]


@dataclass(frozen=True)
class Draft:
    """A transaction as far as it is known."""

    operation: Operation
    kind: str | None = None
    """The appointment's kind, the route of a callback or a text, or the owner's transaction."""
    item: str | None = None
    day: date | None = None
    at: time | None = None
    window: tuple[time, time] | None = None
    earliest: date | None = None
    offered: tuple[datetime, ...] = ()
    name: str | None = None
    phone: str | None = None
    digits: str = ""
    """The groups of a number dictated so far."""
    fumbled: bool = False
    """The latest value was impossible."""
    values: Mapping[str, Any] = field(default_factory=dict)
    reason: str = ""
    """Why a callback is wanted, in the caller's words. Stored for staff, and never spoken."""

    def as_json(self) -> dict[str, Any]:
        day, at = self.day and self.day.isoformat(), self.at and self.at.strftime("%H:%M")
        known = {"operation": self.operation, "kind": self.kind, "item": self.item, "date": day, "time": at}
        return known | {"name": self.name, "phone": self.phone} | dict(self.values)


@dataclass(frozen=True)
class Change(Draft):
    """A move or a cancellation, which first has to find its booking."""

    code: str | None = None
    found: tuple[Booking, ...] = ()
    """The bookings that the caller has shown to be theirs."""


@dataclass(frozen=True)
class Hunt:
    """A search so far."""

    criteria: tuple[Criterion, ...] = ()
    order: Order | None = None
    presented: int = 0
    narrowing: str | None = None
    """The column that the agent has just asked about."""
    asked: tuple[str, ...] = ()


@dataclass(frozen=True)
class Offer:
    """What a plain yes to the agent's last question would do. None of these writes."""

    action: Answer | Person | Search
    criteria: tuple[Criterion, ...] = ()
    """For a search, the criteria after a yes."""
    route: str | None = None
    """For a person, the route that was named."""


@dataclass(frozen=True)
class State:
    replies: int = 0
    """How many replies have been committed, the greeting included."""
    hunt: Hunt | None = None
    shown: tuple[str, ...] = ()
    """The items last presented together, in order."""
    focus: str | None = None
    previous: str | None = None
    """The item that was in focus before this one, for "compare the two"."""
    fields: tuple[str, ...] = ()
    """The fields last asked for, for "and the second one?"."""
    draft: Draft | None = None
    name: str | None = None
    phone: str | None = None
    booking: tuple[str, str] | None = None
    """The code and phone number of the latest booking made or moved in this call."""
    confirmation: Text | None = None
    """The text that would confirm the latest booking, move or cancellation."""
    told: tuple[str, ...] = ()
    """The success lines so far, for whoever takes the call over."""
    failed_routes: tuple[str, ...] = ()
    """They are not offered again on this call."""
    failed_lookups: int = 0
    on_hours: bool = False
    """The latest question was about opening hours, so "and on Sunday?" is too."""
    misses: int = 0
    silences: int = 0
    reason: str = ""
    """The latest question that was refused."""
    stopped: str = ""
    """In words for staff, the transaction that could not be finished, if that came later."""
    pace: float = 1.0
    last: Prompt = field(default_factory=lambda: Prompt())


@dataclass(frozen=True)
class Prompt:
    """What the latest reply left open. It lapses with the next reply."""

    asking: Asking | None = None
    read_back: Write | None = None
    offer: Offer | None = None
    transfer: Transfer | None = None
    """Announced, and to be tried once that has been heard."""
    amending: bool = False
    """The read-back was turned down, and the caller was asked what to change."""
    anything_else: bool = False
    done: bool = False
    refused: bool = False
    sentences: tuple[Sentence, ...] = ()
    quoted: tuple[tuple[str, ...], tuple[str, ...]] | None = None
    """The items and fields that it gave, so that saying it again reads them again."""
    passage: str | None = None
