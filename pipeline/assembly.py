"""One call's pipeline. Read it from the top to follow a turn from the caller's voice to the ledger."""

from pipecat.frames.frames import InputAudioRawFrame, OutputAudioRawFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.transports.base_transport import BaseTransport

from models.detector import Listener
from models.echo import Echo
from models.hearing import Hearing
from models.recordings import Recordings
from processors.decision import Decision
from processors.dialogue import Dialogue
from processors.floor import Floor
from processors.grounding import Grounding
from processors.keypad import Keypad
from processors.meter import Meter
from processors.page import PageInput, Screen
from processors.playback import PlaybackLedger
from processors.recognition import Recognition
from processors.recording import Recording
from processors.session import Session
from processors.transfer import Transferring
from processors.turn_taking import TurnTaking
from processors.voice import Voice
from processors.waiting import Waiting


def reasoning() -> list[FrameProcessor]:
    """From a turn to its reply. Voice, text chat and evaluation all go through these."""
    return [
        Grounding(),  # what is on record about it
        Decision(),  # the model picks an action, under the grammar
        Floor(),  # weak evidence becomes a check-back or a refusal
        Dialogue(),  # plans the reply, and commits it once the turn has ended
    ]


def spoken_call(
    transport: BaseTransport, session: Session, hearing: Hearing, recordings: Recordings, names: list[str], page: bool
) -> Pipeline:
    echo, recording = Echo(), Recording(session)
    turn_taking = TurnTaking(session, Listener(hearing.detector, echo), hearing.ending)
    return Pipeline(
        [
            transport.input(),
            *recording.tap(InputAudioRawFrame),  # only if the owner has turned it on
            *([PageInput()] if page else []),
            *([Transferring(operator)] if (operator := session.call.operator) else []),
            Keypad(turn_taking.asking),
            turn_taking,  # finds the pauses, and decides which one ends the turn
            Recognition(hearing, names),
            Waiting(),  # "One moment", if what follows is slow
            *reasoning(),
            *([Screen()] if page else []),
            Meter(),  # counts for /metrics
            Voice(recordings),  # sentences, each with its source, and nothing else
            transport.output(),
            *recording.tap(OutputAudioRawFrame),
            PlaybackLedger(echo),  # heard, cut or never played
        ]
    )
