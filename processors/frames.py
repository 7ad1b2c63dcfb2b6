"""What the stages hand to one another. None is a `TextFrame`, so no stock service would ever speak one."""

import asyncio
from dataclasses import dataclass, field
from typing import Literal

from pipecat.frames.frames import DataFrame, SystemFrame

from models.detector import Speech
from models.recogniser import Heard
from onrecord.actions import Action, Reflex
from onrecord.decision import Decision
from onrecord.evidence import Evidence
from onrecord.sentence import Sentence
from onrecord.transfer import Result, Transfer
from onrecord.turn import Asking, Playback, Reply, Turn
from processors.exchange import Clip, Exchange


@dataclass
class TypedFrame(SystemFrame):
    text: str


@dataclass
class KeysFrame(SystemFrame):
    keys: str
    complete: bool


@dataclass
class ShownFrame(SystemFrame):
    reply: int
    reference: str


@dataclass
class SpeechFrame(DataFrame):
    """The caller has paused. Recognition fills in `heard` and sends the frame back up."""

    speech: Speech
    asking: Asking | None
    outdated: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the caller goes on, or nothing else waits for the result."""
    heard: Heard | None = None
    seconds: float = 0.0


@dataclass
class ExchangeFrame(DataFrame):
    exchange: Exchange


@dataclass
class GreetFrame(ExchangeFrame):
    pass


@dataclass
class TurnFrame(ExchangeFrame):
    turn: Turn


@dataclass
class EvidenceFrame(ExchangeFrame):
    evidence: Evidence


@dataclass
class DecisionFrame(ExchangeFrame):
    evidence: Evidence
    decision: Decision


@dataclass
class ActionFrame(ExchangeFrame):
    evidence: Evidence
    action: Action | Reflex


@dataclass
class PreviewFrame(ExchangeFrame):
    """What the reply will be if the turn has ended. It may be synthesised, never played."""

    reply: Reply


@dataclass
class ReplyFrame(ExchangeFrame):
    """A reply that is in the ledger."""

    reply: Reply


@dataclass
class AsideFrame(SystemFrame):
    """A phrase for a caller whose reply is late. It overtakes the stage that is still at work."""

    exchange: Exchange
    sentence: Sentence
    ends_call: bool = False


@dataclass
class HangUpFrame(DataFrame):
    """Ends the call once the audio before it has been played, without waiting for the stages."""


@dataclass
class PutThroughFrame(SystemFrame):
    """Goes upstream when a reply that announces a transfer has been heard."""

    exchange: Exchange
    transfer: Transfer


@dataclass
class TransferredFrame(SystemFrame):
    result: Result


@dataclass
class HoldFrame(SystemFrame):
    """Stops the exchange's reply, or with `held=False` takes it up again."""

    exchange: Exchange
    held: bool = True


@dataclass
class ClipFrame(ExchangeFrame):
    """The audio that follows is this clip's, from `start` seconds."""

    clip: Clip
    start: float


@dataclass
class ReplyEndFrame(ExchangeFrame):
    pass


@dataclass
class ProgressFrame(SystemFrame):
    """Goes upstream when a sentence starts or stops being played."""

    exchange: Exchange
    clip: Clip
    state: Playback | Literal["speaking"]
