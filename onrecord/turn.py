"""What goes into one exchange with a caller, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from onrecord.sentence import Sentence
from onrecord.transfer import Transfer

LONGEST_TURN = 2000
"""Characters: about two minutes of speech."""

Asking = Literal["item", "date", "time", "name", "phone", "confirm", "topic", "code", "kind", "value"]
ReplyKind = Literal["answer", "search", "quote", "ask", "read_back", "done", "refuse_and_route", "chat"]
Playback = Literal["heard", "cut", "unplayed"]


@dataclass(frozen=True)
class Turn:
    text: str
    """The caller's words or keys. Empty for a mumble or a silence. Noise is not a turn at all. After a transfer, its
    result."""
    kind: Literal["speech", "typed", "keypad", "mumble", "silence", "transfer"] = "typed"
    confidence: float = 1.0
    """The recogniser's, from 0 to 1."""
    after_reply: int | None = None
    """The number of the latest reply, if it had played to its end before this turn began."""
    whole: bool = True
    """False if some of the caller's speech since that reply was left untranscribed, or was too faint for consent."""


@dataclass(frozen=True)
class Card:
    """An item as the call page shows it: speakable fields only."""

    reference: str
    name: str
    facts: tuple[tuple[str, str], ...]
    """Label and written value."""


@dataclass(frozen=True)
class Reply:
    """The keys of `chat --json` (docs/chat.md), and what a transport needs besides."""

    number: int
    """Counts the replies of a call from 0, the greeting."""
    heard: str
    action: ReplyKind
    sentences: tuple[Sentence, ...]
    total: int | None = None
    item: str | None = None
    fields: Mapping[str, Any] | None = None
    asking: Asking | None = None
    draft: Mapping[str, Any] | None = None
    committed: Mapping[str, Any] | None = None
    route: str | None = None
    cards: tuple[Card, ...] = ()
    pace: float = 1.0
    """Speaking speed: below 1 once the caller has asked for slower speech."""
    ends_call: bool = False
    transfer: Transfer | None = None
    """To be tried once the reply has been heard."""

    def as_json(self) -> dict[str, Any]:
        keys = ("heard", "action", "total", "item", "fields", "asking", "draft", "committed", "route")
        sentences = [{"text": s.text, "source": str(s.source)} for s in self.sentences if not s.needs_cards]
        return {key: getattr(self, key) for key in keys} | {"sentences": sentences}
