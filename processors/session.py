"""Keeps blocking work off the event loop."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass

from models.priority import give_way
from onrecord.call import Call

log = logging.getLogger(__name__)


STUCK = 20.0
"""Seconds after which a model or a database is taken to have hung."""

# The loop's own pool encodes every call's outgoing audio, and must not fill up with threads that wait for a model.
_MODEL_THREADS = ThreadPoolExecutor(64, "model")


async def off_loop[*Arguments, Result](work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    return await asyncio.wrap_future(_MODEL_THREADS.submit(work, *arguments))


@dataclass(frozen=True)
class Session:
    """A call and the one thread that runs its methods, in the order in which they were asked for. So a reply is always
    planned after the playback receipts that came before it, and a call is closed only after its last commit."""

    call: Call
    thread: Executor

    @classmethod
    @asynccontextmanager
    async def of(cls, call: Call) -> AsyncIterator[Session]:
        """Closes the call afterwards. A thread that is stuck is left behind, so that it does not keep the line."""
        session = cls(call, ThreadPoolExecutor(1, "call", give_way))
        try:
            yield session
        finally:
            try:
                await asyncio.wait_for(session.run(call.close), session.longest_step)
            except TimeoutError:
                _MODEL_THREADS.submit(call.close)
            session.thread.shutdown(wait=False)

    @property
    def longest_step(self) -> float:
        return STUCK + max((tool.timeout_seconds for tool in self.call.agent.settings.transactions.values()), default=0)

    async def run[*Arguments, Result](self, method: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Once asked for, the method runs to its end, whatever becomes of the task that waits for it."""
        return await asyncio.shield(asyncio.wrap_future(self.thread.submit(method, *arguments)))

    def post[*Arguments](self, method: Callable[[*Arguments], None], *arguments: *Arguments) -> None:
        self.thread.submit(method, *arguments).add_done_callback(self._report)

    def note(self, event: str, **detail: object) -> None:
        """Does not queue behind the call's own thread, which may be what the event is about."""
        _MODEL_THREADS.submit(self.call.note, event, detail)

    def _report(self, done: Future[None]) -> None:
        if error := done.exception():
            log.error("Call %s: the ledger missed an entry (%s)", self.call.id, type(error).__name__)
