"""Faults that need processes of their own. They are forked from one that has loaded the agent, which takes no time."""

import os
import random
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from itertools import count
from multiprocessing import get_context
from pathlib import Path

from sqlalchemy import event

from evals.harness.stage import isolated
from models.loading import load_models
from onrecord.agent import Agent
from onrecord.call import Call
from onrecord.config import load_settings
from onrecord.store import database

FORK = get_context("fork")
MONDAY = datetime(2027, 3, 1, 8, tzinfo=UTC)
PATIENCE = 120
"""Seconds."""


class Remembered:
    """A model's threads do not survive a fork. So a child gets what the real model answered its parent."""

    def __init__(self, model):
        self._model, self._answers, self._parent = model, {}, os.getpid()

    def __getattr__(self, method):
        def answer(*arguments):
            if (key := repr((method, arguments))) not in self._answers:
                assert os.getpid() == self._parent, "the parent has not rehearsed this"
                self._answers[key] = getattr(self._model, method)(*arguments)
            return self._answers[key]

        return answer


class Business:
    def __init__(self, settings, environment):
        os.environ.update(environment)
        database.LOCK_SECONDS = PATIENCE  # On a slow disk, a long queue for the store is no fault.
        self.now = MONDAY
        self._settings, self._models = settings, _models()
        self.agent = Agent(settings, *self._models, lambda: self.now)

    def rehearse(self, *scripts):
        """Plays the calls on a store of their own."""
        agent = Agent(isolated(self._settings, f"{self._settings.data}-rehearsal"), *self._models, lambda: self.now)
        for script in scripts:
            call = Call(agent)
            for turn in script:
                call.respond(turn)

    @contextmanager
    def forked(self, work):
        """Gives the child and the end of a pipe. `work` gets the other."""
        self.agent.store.dispose()
        ours, its = FORK.Pipe()
        child = FORK.Process(target=work, args=(its,))
        child.start()
        its.close()
        try:
            yield child, ours
        finally:
            child.kill()
            child.join()

    def bookings(self):
        return [booking.as_result("book") | {"uid": booking.uid} for booking in self.agent.diary.standing()]


@cache
def _models():
    embedder, reranker, decider, _ = load_models(load_settings(Path(__file__).parents[2]))
    return embedder, Remembered(reranker), Remembered(decider)


def on_each_step(agent, listener):
    for step in ("before_cursor_execute", "commit"):
        event.listen(agent.store, step, listener)


def receive(pipe):
    assert pipe.poll(PATIENCE), "the child is stuck"
    return pipe.recv()


def booking_call(hour=10, caller=0):
    return f"I'd like to visit Willow Court on Thursday at {hour} am.", "Nora Quill", f"07700 9001{caller:02}", "Yes."


def to_read_back(agent, script):
    call = Call(agent)
    call.greet()
    replies = [call.respond(turn) for turn in script[:-1]]
    assert replies[-1].action == "read_back", replies
    return call


def kills(settings, environment, times, only_at_yes=False):
    """Kills two booking calls at a random step of the store, again and again, each time a week later. Returns what
    callers were told, and what is booked."""
    business, chance, told = Business(settings, environment), random.Random(7), []
    agent, scripts = business.agent, [booking_call(9), booking_call(11)]
    business.rehearse(*scripts)

    def serve(last_step, pipe):
        taken, counting = count(), threading.Event()
        # The child runs on, so the signal lands anywhere after this step: also inside a commit, or a request.
        on_each_step(agent, lambda *_: counting.is_set() and next(taken) == last_step and pipe.send(last_step))
        for script in scripts:
            counting.clear() if only_at_yes else counting.set()
            call = to_read_back(agent, script)
            counting.set()
            pipe.send(dict(call.respond(script[-1]).committed))
        pipe.send(next(taken))
        signal.pause()

    steps = None  # The first round runs to its end, and counts them.
    for _ in range(1 + times):
        with business.forked(partial(serve, steps and chance.randrange(steps))) as (child, pipe):
            while isinstance(message := receive(pipe), dict):
                told.append(message)
            child.join(chance.random() / 500)
            os.kill(child.pid, signal.SIGKILL)
            child.join()
            assert child.exitcode == -signal.SIGKILL
            told += [late for late in _rest(pipe) if isinstance(late, dict)]
        steps = steps or message
        business.now += timedelta(weeks=1)
    return told, business.bookings()


def _rest(pipe):
    while True:
        try:
            yield pipe.recv()
        except EOFError:
            return


def race(settings, environment):
    """Ten callers on each of two servers hear the same slot read back, and say yes together."""
    business, scripts = Business(settings, environment), [booking_call(caller=number) for number in range(20)]
    business.rehearse(*((*script[:-1], "Goodbye.") for script in scripts), scripts[0])

    def server(own):
        def serve(pipe):
            calls, start = [to_read_back(business.agent, script) for script in own], threading.Barrier(len(own))
            pipe.send("ready")
            pipe.recv()
            with ThreadPoolExecutor(len(calls)) as pool:
                replies = pool.map(lambda call: (start.wait(PATIENCE), call.respond("Yes."))[1], calls)
                pipe.send([summary(reply) for reply in replies])

        return serve

    with business.forked(server(scripts[:10])) as (_, one), business.forked(server(scripts[10:])) as (_, two):
        for pipe in (one, two):
            receive(pipe)
        for pipe in (one, two):
            pipe.send("go")
        return receive(one) + receive(two), business.bookings()


def summary(reply):
    sources = [str(sentence.source) for sentence in reply.sentences]
    return {"sources": sources, "committed": reply.committed and dict(reply.committed), "ends": reply.ends_call}


def full_disk(settings, environment, turns):
    """Lets the store's files grow by one page more each time, until a yes goes through. After each try the disk has
    room again, and the caller says hello. With `turns`, the caller says those on a disk with no room at all."""
    business, script, tries = Business(settings, environment), booking_call(), []
    business.rehearse((*script, "Hello?"), (*script[:-1], *turns), turns[1:])
    agent, log = business.agent, Path(f"{business.agent.store.url.database}-wal")

    def serve(room, pipe):
        call, other = to_read_back(agent, script), to_read_back(agent, booking_call())
        # Past this size the kernel refuses a write, after writing what fits: as on a full disk.
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (log.stat().st_size + room, limits[1]))
        replies = [summary(call.respond(turn)) for turn in turns or script[-1:]]
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        recorded = [sentence.source for sentence in agent.ledger.exchanges(call.id)[-1].sentences]
        booked = [booking.code for booking in agent.diary.upcoming(agent.now())]
        later, bystander = summary(call.respond("Hello?")), summary(other.respond("Yes."))
        pipe.send({"replies": replies, "recorded": recorded, "booked": booked, "later": later, "other": bystander})

    for room in range(0, 400_000, 6000):
        with business.forked(partial(serve, room)) as (_, pipe):
            tries.append(receive(pipe))
        agent.diary.standing()  # Opened and closed again, the store starts the next try with an empty log.
        business.now += timedelta(weeks=1)
        if turns or tries[-1]["replies"][0]["committed"]:
            break
    return tries
