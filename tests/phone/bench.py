"""The real server, in the test's own process, so that a test can see its ledger and its lines."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass

import uvicorn

from evals.phone_caller import dial
from pipeline.server import create_server
from pipeline.switchboard import Switchboard

PASSWORD = "0123456789abcdef-phone"
FAST = 25


async def until(condition):
    async with asyncio.timeout(90):
        while not condition():
            await asyncio.sleep(0.03)


@dataclass
class Record:
    """One call, as the ledger has it."""

    ledger: object
    id: str

    @property
    def call(self):
        return self.ledger.call(self.id)

    @property
    def exchanges(self):
        return self.ledger.exchanges(self.id)

    def playback(self, reply=-1):
        return [sentence.playback for sentence in self.exchanges[reply].sentences]

    def said(self, reply=-1):
        return " ".join(sentence.text for sentence in self.exchanges[reply].sentences)

    async def reply(self, number):
        await until(lambda: len(self.exchanges) > number)
        return self.exchanges[number]

    async def heard(self, number):
        await self.reply(number)
        await until(lambda: set(self.playback(number)) == {"heard"})
        return self.exchanges[number]

    async def closed(self):
        await until(lambda: self.call.closed)


class Bench:
    def __init__(self, lines: Switchboard, port):
        self.lines, self.url, self.ledger = lines, f"http://127.0.0.1:{port}", lines.agent.ledger
        self._known = set(self._calls())

    def _calls(self):
        return [call.id for call in self.ledger.calls(10)]

    @property
    def new_calls(self):
        return [call for call in self._calls() if call not in self._known]

    async def next_call(self):
        await until(lambda: self.new_calls)
        record = Record(self.ledger, self.new_calls[-1])
        self._known.add(record.id)
        await record.reply(0)
        return record

    @asynccontextmanager
    async def call(self, number="", present="", speed=FAST):
        """From the stand-in for Asterisk."""
        async with dial(self.url, number, PASSWORD, present) as caller:
            caller.speed = speed
            record = await self.next_call()
            try:
                yield caller, record
            except Exception as error:
                for exchange in record.exchanges:
                    error.add_note(f"{exchange.turn}: {[(said.text, said.playback) for said in exchange.sentences]}")
                raise


@asynccontextmanager
async def serving(lines, listener, host="127.0.0.1"):
    server = uvicorn.Server(create_server(lines, host).config)
    bench = Bench(lines, listener.getsockname()[1])
    running = asyncio.create_task(server._serve([listener]))
    try:
        await until(lambda: server.started)
        yield bench
    finally:
        await lines.close()
        server.should_exit = True
        await running
