"""A scripted call with labels, as `onrecord eval` plays it. docs/evaluation.md explains the keys to owners."""

from pathlib import Path
from typing import Annotated, Any

import tomlkit
from filelock import FileLock
from pydantic import BeforeValidator, Field, NaiveDatetime

from onrecord.errors import OnRecordError
from onrecord.plaintext import decode
from onrecord.settings import Section, Settings
from onrecord.store.folder import data_folder, replace_file
from onrecord.turn import LONGEST_TURN, Asking, ReplyKind

DISPUTES = "disputes"

type OneOrMore[T] = Annotated[
    tuple[T, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class Label(Section):
    """What must be true of a reply."""

    answer: OneOrMore[str] = ()
    """Words from each passage that answers. No other passage may be spoken."""
    fields: dict[str, Any] = Field(default_factory=dict)
    """Values by column. One that is given as "" is not on record."""
    total: int | None = None
    refuse: bool = False
    no_facts: bool = False
    """No field, passage or search result is spoken."""
    emergency: bool = False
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


class Step(Label):
    """What the caller says, and its label. A step with no label is still checked for faults."""

    say: str = Field(max_length=LONGEST_TURN)
    """`{code}` stands for the code of the call's first `booked` entry. Empty is a silence."""
    carry_on: bool = False
    """The caller then answers the agent's questions, and the label is for the last reply."""
    interrupts: bool = False
    """The caller speaks before the reply before has ended."""
    tool_fails: bool = False
    """A write that this turn asks for does not go through."""
    also: tuple[Label, ...] = ()
    """Other replies that are just as right. The step's `never` holds for them too."""

    @property
    def labelled(self) -> bool:
        return bool(self.model_fields_set & Label.model_fields.keys())


class Existing(Section):
    """A booking that is in the diary when a call begins. By default it is the caller's own."""

    kind: str
    item: str | None = None
    start: NaiveDatetime
    name: str | None = None
    phone: str | None = None


class Script(Section):
    name: str
    now: NaiveDatetime | None = None
    """In the agent's time zone. Default: the suite's."""
    booked: tuple[Existing, ...] = ()
    turns: tuple[Step, ...] = Field(min_length=1)


def script_toml(subject: str, script: Script) -> str:
    """One call as a suite holds it, a turn to a line."""
    call = tomlkit.table()
    content = script.model_dump(exclude_defaults=True)
    content["turns"] = tuple({"say": turn["say"]} | turn for turn in content["turns"])
    for key, value in content.items():
        call[key] = _inline(value).multiline(True) if isinstance(value, tuple) else value
    calls = tomlkit.aot()
    calls.append(call)
    return tomlkit.dumps({"calls": {subject: calls}})


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline("" if entry is None else entry) for key, entry in value.items()})
        return table
    if isinstance(value, tuple | list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return value


def disputes_file(settings: Settings) -> Path:
    """It holds callers' words, so it lies with the calls and not in the agent's folder."""
    return data_folder(settings) / f"{DISPUTES}.toml"


def add_dispute(settings: Settings, script: Script) -> Path:
    """From now on `onrecord eval` plays this call too, and fails while the agent gets it wrong."""
    if not any(step.labelled for step in script.turns):
        raise OnRecordError("Say what the reply should have been: a case with no label proves nothing.")
    path, entry = disputes_file(settings), script_toml(DISPUTES, script)
    try:
        with FileLock(f"{path}.lock"):
            saved = decode(path.read_bytes()) if path.exists() else ""
            if entry not in saved:
                replace_file(path, f"{saved}\n{entry}", 0o600)
    except OSError as error:
        raise OnRecordError(f"Cannot write {path}: {error.strerror}. Check the folder's permissions.") from None
    return path
