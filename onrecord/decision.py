"""Puts a turn's candidates to the model under a grammar, and checks what comes back."""

import json
import logging
import math
from dataclasses import dataclass
from typing import Protocol

from pydantic import ValidationError

from onrecord.actions import ACTION, Action, Refuse
from onrecord.evidence import Evidence

logger = logging.getLogger(__name__)

TURN_WORDS = 36
"""Each word costs the model a few milliseconds, and a long turn comes to its point at the end."""
ABOUT_WORDS = 8


@dataclass(frozen=True)
class Ballot:
    prompt: str
    options: tuple[str, ...]
    """Each candidate as JSON."""
    biases: tuple[float, ...]
    """For each, the logarithm of its support, which is added to the model's logit."""

    @property
    def grammar(self) -> str:
        """GBNF that admits these options and nothing else. Some tokenisers put a space before any text."""
        return 'root ::= " "? (' + " | ".join(map(_literal, self.options)) + ")\n"


@dataclass(frozen=True)
class Vote:
    text: str
    probability: float


class Decider(Protocol):
    def choose(self, ballot: Ballot) -> Vote: ...


@dataclass(frozen=True)
class Decision:
    action: Action | None
    """None if there was nothing to decide, or if the model returned anything but a candidate."""
    probability: float = 1.0


def _literal(text: str) -> str:
    return (
        '"' + "".join(c if c.isascii() and (c.isalnum() or c in "{}[]:,_ ") else f"\\U{ord(c):08x}" for c in text) + '"'
    )


def ballot(evidence: Evidence) -> Ballot:
    state, heard = evidence.state, evidence.heard
    situation = [
        word
        for word in (
            state.draft and state.draft.operation,
            state.last.asking and f"asked {state.last.asking}",
            state.hunt and "searching",
            state.focus and "on item",
        )
        if word
    ]
    options = "; ".join(
        " ".join([candidate.action.action, *candidate.about.split()[:ABOUT_WORDS]])
        for candidate in evidence.candidates
        if not isinstance(candidate.action, Refuse)
    )
    lines = [
        f"State: {', '.join(situation) or 'open'}",
        f"Options: {options}",
        f"Caller: {' '.join(heard.text.split()[-TURN_WORDS:])}",
        *([f"Unknown: {' '.join(heard.unknown[-4:])}"] if heard.unknown else []),
    ]
    return Ballot(
        "\n".join(lines) + "\n",
        tuple(json.dumps(c.action.model_dump(), separators=(",", ":")) for c in evidence.candidates),
        tuple(math.log(max(candidate.support, 1e-3)) for candidate in evidence.candidates),
    )


def decide(decider: Decider, evidence: Evidence) -> Decision:
    allowed = [candidate.action for candidate in evidence.candidates]
    if len(allowed) < 2:
        return Decision(next(iter(allowed), None))
    vote = decider.choose(ballot(evidence))
    try:
        action = ACTION.validate_json(vote.text)
    except ValidationError:
        action = None
    if action not in allowed:
        logger.error("The decision model returned something that the grammar does not allow.")
        return Decision(None)
    return Decision(action, vote.probability)


class EvidenceAlone:
    """Takes the best supported candidate, with no model. It is what the model is measured against."""

    def choose(self, ballot: Ballot) -> Vote:
        best = max(ballot.biases)
        return Vote(ballot.options[ballot.biases.index(best)], 1 / sum(math.exp(bias - best) for bias in ballot.biases))
