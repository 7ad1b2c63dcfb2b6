"""Text calls on the standard streams, for people and for scripts."""

import json
import logging
import sys
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, BinaryIO, TextIO

from pydantic import BaseModel, Field, StrictInt, StrictStr, ValidationError

from onrecord.agent import Agent
from onrecord.errors import OnRecordError
from onrecord.turn import LONGEST_TURN, Reply
from pipeline.terminal import print_line
from pipeline.text import TextCall

log = logging.getLogger(__name__)

LONGEST_LINE = 65_536
"""Bytes."""
MOST_OPEN_CALLS = 5000
"""A script never says that a call is over, so beyond this many the one left longest is closed."""
SHAPE = 'Send {"call": "c1", "text": "..."} or {"call": "c1", "audio": "file.wav"}.'


class Line(BaseModel):
    call: Annotated[StrictStr, Field(min_length=1, max_length=200)] | StrictInt
    text: Annotated[str, Field(max_length=LONGEST_TURN)] | None = None
    audio: Path | None = None


def serve_lines(agent: Agent, source: BinaryIO, sink: TextIO) -> None:
    """Writes exactly one line for each line read."""
    calls: OrderedDict[str | int, TextCall] = OrderedDict()

    def answer(raw: bytes) -> Reply:
        line = _parse(raw)
        if line.call not in calls:
            calls[line.call] = TextCall(agent)
        calls.move_to_end(line.call)
        if len(calls) > MOST_OPEN_CALLS:
            calls.popitem(last=False)[1].close()
        return calls[line.call].hear(line.audio) if line.audio else calls[line.call].say(line.text or "")

    try:
        for raw in _lines(source):
            result: dict[str, Any]
            try:
                result = answer(raw).as_json()
            except OnRecordError as error:
                result = {"error": str(error)}
            except Exception as error:
                # One failed turn must not take the other calls with it.
                log.exception("A turn failed")
                result = {"error": f"The turn failed ({type(error).__name__}). The log has the details."}
            print(json.dumps(result), file=sink, flush=True)
    finally:
        for call in calls.values():
            call.close()


def _lines(source: BinaryIO) -> Iterator[bytes]:
    """An over-long line is cut short, and the rest of it skipped without being held."""
    while line := source.readline(LONGEST_LINE + 1):
        rest = line
        while len(rest) > LONGEST_LINE and not rest.endswith(b"\n"):
            rest = source.readline(LONGEST_LINE + 1)
        yield line


def _parse(raw: bytes) -> Line:
    if len(raw) > LONGEST_LINE:
        raise OnRecordError(f"A line may have {LONGEST_LINE} bytes, and a turn {LONGEST_TURN} characters.")
    try:
        line = Line.model_validate_json(raw)
    except ValidationError as error:
        first = error.errors()[0]
        raise OnRecordError(f"{first['loc'][0] if first['loc'] else 'line'}: {first['msg']}. {SHAPE}") from None
    if (line.text is None) == (line.audio is None):
        raise OnRecordError(f"A line needs either text or audio. {SHAPE}")
    return line


def converse(agent: Agent) -> None:
    prompt = ""
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` line editing and history)
        print_line("Type as a caller would speak. Ctrl-D hangs up.", "dim")
        prompt = "\n> "
    with TextCall(agent) as call, suppress(EOFError, KeyboardInterrupt):
        reply = _printed(call.greeting)
        while not reply.ends_call:
            try:
                if text := input(prompt).strip():
                    reply = _printed(call.say(text))
            except OnRecordError as error:
                print_line(str(error), "red")


def _printed(reply: Reply) -> Reply:
    for sentence in reply.as_json()["sentences"]:
        print_line(f"{sentence['text']}  [{sentence['source']}]")
    return reply
