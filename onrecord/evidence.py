"""All that is known about a turn before anything is decided."""

from dataclasses import dataclass
from datetime import datetime

from onrecord.actions import Action, Reflex
from onrecord.dialogue.state import State
from onrecord.hearing.ear import Heard
from onrecord.knowledge import Hit
from onrecord.turn import Turn


@dataclass(frozen=True)
class Candidate:
    action: Action
    support: float
    """How strongly the words alone suggest it, from 0 to 1. The model's own odds are multiplied by it."""
    about: str = ""
    """A few words on it for the model."""


@dataclass(frozen=True)
class Evidence:
    turn: Turn
    state: State
    now: datetime
    heard: Heard
    items: tuple[str, ...] = ()
    """The items that the turn names or points at."""
    ambiguous: bool = False
    """Only one of `items` is meant, and it is not clear which."""
    hits: tuple[Hit, ...] = ()
    further: tuple[Hit | None, ...] = ()
    """For each further question in the turn, the passage that surely answers it."""
    candidates: tuple[Candidate, ...] = ()
    """The only actions that the grammar allows. Empty when a reflex settles the whole turn."""
    reflex: Reflex | None = None
    """With candidates too, this is a yes that came with a question."""
