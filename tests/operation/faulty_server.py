"""`onrecord`, with parts that fail on a cue, and quote the caller as they do."""

import asyncio
import logging
import threading

import onrecord.call
from models.hearing import Hearing
from models.recordings import Recordings
from onrecord.store.ledger import Ledger
from pipeline.cli import main


def failing(owner, name, cue):
    real = getattr(owner, name)

    def method(*arguments):
        result = real(*arguments)
        if cue in (said := repr((arguments, result))).lower():
            raise ValueError(said)
        return result

    setattr(owner, name, method)


def careless(real):
    """The ways in which a library's failure gets into a log."""

    def method(call, turn):
        async def fail():
            raise KeyError(turn.text)

        if "library" in turn.text:
            logging.getLogger("library").warning(f"Cannot handle {turn.text}")
            threading.Thread(target=int, args=[turn.text]).start()
            loop = asyncio.new_event_loop()
            loop.create_task(fail())  # noqa: RUF006
            loop.run_until_complete(asyncio.sleep(0))
        return real(call, turn)

    return method


if __name__ == "__main__":
    failing(onrecord.call, "ground", "text='zebra grounding")
    failing(onrecord.call, "decide", "text='zebra decision")
    failing(onrecord.call, "step", "text='zebra dialogue")
    failing(Ledger, "record", "text='zebra ledger")
    failing(Recordings, "say", "natarajan")
    failing(Hearing, "hear", "maple")
    onrecord.call.Call.ground = careless(onrecord.call.Call.ground)
    main()
