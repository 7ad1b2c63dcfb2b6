"""A reply that is prepared, and not yet committed."""

from dataclasses import dataclass
from typing import Any

from onrecord.actions import Action, Choice, Reflex
from onrecord.dialogue.scene import Step
from onrecord.evidence import Evidence
from onrecord.phrasing.phraser import Attempt
from onrecord.turn import Reply
from onrecord.writes import Write


@dataclass(frozen=True)
class Plan:
    evidence: Evidence
    action: Action | Reflex
    step: Step
    reply: Reply
    """A preview. If there is a write, the real sentences come from its outcome."""
    phrasing: Attempt | None = None

    @property
    def write(self) -> Write | None:
        return self.step.write

    def trace(self) -> dict[str, Any]:
        """Why the reply is what it is."""
        evidence, action = self.evidence, self.action
        return {
            "action": action.model_dump() if isinstance(action, Choice) else repr(action),
            "candidates": [
                [candidate.action.model_dump(), round(candidate.support, 3)] for candidate in evidence.candidates
            ],
            "retrieved": [
                [hit.passage, round(hit.probability, 3)] for hit in (*evidence.hits, *evidence.further) if hit
            ],
        } | (self.phrasing.trace() if self.phrasing else {})
