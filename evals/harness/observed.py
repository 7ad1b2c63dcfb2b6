"""What the harness saw of a call. Marking reads only this and the source files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from onrecord.scripts import Script, Step
from onrecord.turn import Reply


@dataclass(frozen=True)
class Proposal:
    """The passage that the floor had to judge."""

    text: str
    probability: float


@dataclass(frozen=True)
class Observed:
    """One reply, with the store as it stood straight afterwards."""

    said: str
    reply: Reply
    recorded: tuple[tuple[str, str], ...]
    """The text and source of each of its sentences in the ledger."""
    stored: Mapping[str, Mapping[str, Any]]
    """The results of the writes that this turn completed, by operation."""
    diary: tuple[tuple[str, str], ...]
    """Each upcoming booking's code, and its item, date and time."""
    returned: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """What each tool returned during this turn."""
    interrupted: bool = False
    """The turn began before the reply before it had ended."""
    proposal: Proposal | None = None
    timings: Mapping[str, float] = field(default_factory=dict)
    phrasing: str | None = None
    """The agent's own account of why an answer was phrased or not. It is reported, and no mark rests on it."""

    @property
    def speech(self) -> str:
        return " ".join(sentence.text for sentence in self.reply.sentences)


@dataclass(frozen=True)
class Played:
    subject: str
    script: Script
    greeting: Observed
    steps: tuple[tuple[Step, tuple[Observed, ...]], ...]
    """A step has several replies where the caller answered a check-back, or carried on."""
