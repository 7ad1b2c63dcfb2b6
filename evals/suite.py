"""The shape of a suite: scripted calls with a label on each turn. docs/evaluation.md explains it to owners."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, NaiveDatetime, ValidationError

from onrecord.config import demo_folder
from onrecord.errors import OnRecordError
from onrecord.plaintext import decode
from onrecord.settings import Section, Settings
from onrecord.turn import LONGEST_TURN, Asking, ReplyKind

T = TypeVar("T")
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Step(Section):
    """What the caller says, and what must be true of the reply. A step with no label is played and not counted."""

    say: str = Field(max_length=LONGEST_TURN)
    """`{code}` stands for the code of the call's first `booked` entry. Empty is a silence."""
    carry_on: bool = False
    """The caller then answers the agent's questions from `caller`, and the label is for the last reply."""

    answer: OneOrMore[str] = ()
    """Words from each passage that answers. No other passage may be spoken."""
    fields: dict[str, Any] = Field(default_factory=dict)
    """Values by column. One that is given as "" is not on record."""
    total: int | None = None
    refuse: bool = False
    no_facts: bool = False
    """No field and no passage is spoken."""
    action: OneOrMore[ReplyKind] = ()
    asking: OneOrMore[Asking] = ()
    item: str | None = None
    says: OneOrMore[str] = ()
    never: OneOrMore[str] = ()
    draft: dict[str, Any] = Field(default_factory=dict)
    between: tuple[str, str] | None = None
    """The earliest and the latest that the draft's time may be."""
    writes: dict[str, Any] | None = None
    """Part of the result that this turn stores. On any other turn, a write is an integrity fault."""

    @property
    def labelled(self) -> bool:
        return bool(self.model_fields_set - {"say", "carry_on"})

    @property
    def answerable(self) -> bool:
        return bool(self.answer or self.fields) or self.total is not None


class Existing(Section):
    """A booking that is in the diary when a call begins. By default it is the caller's own."""

    kind: str
    item: str | None = None
    start: NaiveDatetime
    name: str | None = None
    phone: str | None = None


class Script(Section):
    name: str
    turns: tuple[Step, ...] = Field(min_length=1)
    booked: tuple[Existing, ...] = ()


class Caller(Section):
    name: str
    phone: str


class Suite(Section):
    now: NaiveDatetime
    """In the agent's time zone."""
    caller: Caller
    yes: str = "Yes."
    no: str = "No."
    real_transactions: tuple[str, ...] = ()
    """The transactions whose endpoints the suite may really call. Any other fails without being sent."""
    calls: dict[str, tuple[Script, ...]]
    """By subject, which is a row of the report."""


def load_suite(settings: Settings, path: Path | None = None) -> Suite:
    if path is None:
        is_demo = settings.folder.resolve() == demo_folder()
        path = Path(__file__).parent / "suites" / "demo.toml" if is_demo else settings.folder / "suite.toml"
    try:
        suite = Suite.model_validate(tomllib.loads(decode(path.read_bytes())))
    except OSError as error:
        raise OnRecordError(
            f"Cannot read {path}: {error.strerror}. docs/evaluation.md shows how to write it."
        ) from None
    except tomllib.TOMLDecodeError as error:
        raise OnRecordError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(step + 1 if isinstance(step, int) else step) for step in first["loc"])
        raise OnRecordError(f"{path}: {key}: {first['msg']}. docs/evaluation.md lists the keys.") from None
    if not any(step.labelled for scripts in suite.calls.values() for script in scripts for step in script.turns):
        raise OnRecordError(f"{path} labels no turn, so it would prove nothing. Say what a reply must hold.")
    return suite
