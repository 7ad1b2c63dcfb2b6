"""Handing a call to a person, which only some lines can do."""

from dataclasses import dataclass
from typing import Literal, Protocol

Result = Literal["answered", "no_answer", "busy", "failed"]


@dataclass(frozen=True)
class Transfer:
    route: str
    to: str
    """Whom to ring, in the phone system's own terms."""
    summary: str
    ring_seconds: float


class Operator(Protocol):
    def reachable(self, to: str) -> bool:
        """Whether anyone is logged in there. Blocks briefly, and never raises."""

    async def put_through(self, transfer: Transfer) -> Result:
        """Unless someone answered, the caller is back on the agent's line when this returns."""
