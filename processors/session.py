"""Keeps blocking work off the event loop."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar, TypeVarTuple

from onrecord.call import Call

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

# The loop's own pool encodes every call's outgoing audio, and must not fill up with threads that wait for a model.
_MODEL_THREADS = ThreadPoolExecutor(64, "model")


async def off_loop(work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    return await asyncio.wrap_future(_MODEL_THREADS.submit(work, *arguments))


@dataclass(frozen=True)
class Session:
    """A call and the one thread that runs its methods, in the order in which they were asked for. So a reply is always
    planned after the playback receipts that came before it, and a call is closed only after its last commit."""

    call: Call
    thread: Executor

    async def run(self, method: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Once asked for, the method runs to its end, whatever becomes of the task that waits for it."""
        return await asyncio.shield(asyncio.wrap_future(self.thread.submit(method, *arguments)))

    def post(self, method: Callable[[*Arguments], None], *arguments: *Arguments) -> None:
        self.thread.submit(method, *arguments).add_done_callback(self._report)

    def _report(self, done: Future[None]) -> None:
        if error := done.exception():
            log.error("Call %s: the ledger missed an entry (%s)", self.call.id, type(error).__name__)
