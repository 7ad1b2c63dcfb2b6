"""One phone call. The media socket cannot transfer, so the agent hangs up its own channel, and the dialplan asks what
comes next. If nobody picks up, the dialplan dials the agent again, and the same call goes on."""

import asyncio
import re
import time
from contextlib import suppress

from models.audio import RATE
from onrecord.routes.writing import one_line
from onrecord.store.phones import home_country
from onrecord.transfer import Result, Transfer
from pipeline.lines import Lines
from pipeline.phone.number import callers_number
from pipeline.phone.protocol import Malformed, MediaSocket, Variables
from pipeline.phone.transport import PhoneTransport

Instruction = dict[str, str | int]

# All in seconds.
DIALPLAN_ACTS_WITHIN = 15
MOST_AUDIO_AHEAD = 30
"""Audio that comes faster than anyone speaks would take the models from every other call."""

LONGEST_SUMMARY, LONGEST_NAME = 300, 60
"""Characters of the summary that go in a SIP header, and on the phone's display."""
RESULTS: dict[str, Result] = {"NOANSWER": "no_answer", "BUSY": "busy"}


class PhoneCall:
    def __init__(self, lines: Lines, variables: Variables) -> None:
        self._lines, self._variables = lines, variables
        self._transport = PhoneTransport()
        self._hung_up, self._asked = asyncio.Event(), asyncio.Event()
        self._instruction: Instruction = {}
        self._outcome: asyncio.Future[Result] | None = None

    async def run(self) -> None:
        settings, output = self._lines.settings, self._transport.output()
        caller = callers_number(self._variables.ONRECORD_CALLER, home_country(settings))
        try:
            await self._lines.answer(self._transport, self._hung_up, "phone", caller=caller, operator=self)
        finally:
            # Told nothing, the dialplan takes it that the agent failed, and rings reception.
            await self._hand_back({"next": "hang_up"} if output.ended else {})

    async def carry(self, socket: MediaSocket, variables: Variables) -> None:
        """Until this channel is hung up."""
        output, opened, seconds = self._transport.output(), time.monotonic(), 0.0
        self._variables, output.socket = variables, socket
        self.settle(RESULTS.get(variables.ONRECORD_RESULT, "failed"))
        try:
            while True:
                message = await socket.receive()
                seconds += len(message) / 2 / RATE if isinstance(message, bytes) else 0
                if seconds > time.monotonic() - opened + MOST_AUDIO_AHEAD:
                    raise Malformed("its audio came faster than real time")
                if output.socket is socket:
                    await self._transport.receive(message)
        finally:
            if output.socket is socket:
                output.socket = None
                self._hung_up.set()

    def reachable(self, to: str) -> bool:
        return bool(to) and to in self._variables.ONRECORD_PRESENT.split("&")

    async def put_through(self, transfer: Transfer) -> Result:
        if not self.reachable(transfer.to):
            return "failed"
        outcome = self._outcome = asyncio.Future[Result]()
        seconds, summary = max(1, round(transfer.ring_seconds)), _line(transfer.summary)
        shown: Instruction = {"summary": summary[:LONGEST_SUMMARY], "name": summary[:LONGEST_NAME]}
        await self._hand_back({"next": "ring", "to": transfer.to, "seconds": seconds, **shown})
        try:
            return await asyncio.wait_for(outcome, seconds + DIALPLAN_ACTS_WITHIN)
        except TimeoutError:
            self._hung_up.set()
            return "failed"

    @property
    def ringing(self) -> bool:
        return self._outcome is not None and not self._outcome.done()

    def instruct(self) -> Instruction:
        """Each instruction is given once."""
        instruction, self._instruction = self._instruction, {}
        self._asked.set()
        return instruction

    def settle(self, result: Result) -> None:
        if self._outcome and self.ringing:
            self._outcome.set_result(result)

    def caller_left(self) -> None:
        self._hung_up.set()
        self._asked.set()
        self.settle("no_answer")

    async def _hand_back(self, instruction: Instruction) -> None:
        output = self._transport.output()
        socket, output.socket = output.socket, None
        if socket is None:
            return
        self._instruction = instruction
        self._asked.clear()
        await socket.command("HANGUP")
        if instruction and self._variables.ONRECORD_CALL:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._asked.wait(), DIALPLAN_ACTS_WITHIN)


def _line(text: str) -> str:
    """Nothing that could end a SIP header, or the quoted name inside one."""
    return one_line(re.sub(r'["\\<>]', " ", text))
