"""What the agent can do with a turn. The model chooses an `Action`; only code makes a `Reflex`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from onrecord.transfer import Result

Reason = Literal[
    "not_on_record", "unknown_item", "unavailable", "person_only", "over_limit", "unverified", "no_slots", "fault"
]
Courtesy = Literal["hello", "thanks", "goodbye", "robot", "repeat", "slower", "restart", "drop", "wait", "help"]


class Choice(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Answer(Choice):
    action: Literal["answer"] = "answer"
    passage: str


class Search(Choice):
    """Adds the criteria heard on these columns to the search so far."""

    action: Literal["search"] = "search"
    columns: tuple[str, ...]


class More(Choice):
    action: Literal["more"] = "more"


class Quote(Choice):
    """With no fields it introduces the items, and with no items it asks which is meant."""

    action: Literal["quote"] = "quote"
    items: tuple[str, ...]
    fields: tuple[str, ...]
    source: Literal["catalog"] = "catalog"


class Hours(Choice):
    action: Literal["hours"] = "hours"


class Appoint(Choice):
    action: Literal["book", "move", "cancel"]


class Start(Choice):
    action: Literal["start"] = "start"
    transaction: str


class Provide(Choice):
    """The turn answers the agent's question, or corrects the draft."""

    action: Literal["provide"] = "provide"


class Person(Choice):
    action: Literal["person"] = "person"


class Chat(Choice):
    action: Courtesy


class Refuse(Choice):
    action: Literal["refuse_and_route"] = "refuse_and_route"
    reason: Reason
    route: str | None


Action = Answer | Search | More | Quote | Hours | Appoint | Start | Provide | Person | Chat | Refuse
ACTION: TypeAdapter[Action] = TypeAdapter(Annotated[Action, Field(discriminator="action")])


@dataclass(frozen=True)
class Alarm:
    instruction: str | None
    """The owner's, if there is one."""


@dataclass(frozen=True)
class CheckBack:
    passage: str


@dataclass(frozen=True)
class Transferred:
    """The line's word on a transfer that was tried."""

    result: Result


Reflex = Literal["yes", "no", "miss", "silence", "acknowledged"] | Alarm | CheckBack | Transferred
