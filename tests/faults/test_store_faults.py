"""Crashes, races, a full disk and a catalog that cannot be read, under calls to the real agent."""

import os
import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from multiprocessing import get_context
from pathlib import Path

import pytest
from sqlalchemy import select, text

from models.loading import load_models
from onrecord.agent import Agent
from onrecord.call import Call
from onrecord.config import load_settings
from onrecord.settings import Settings
from onrecord.store.database import open_store
from onrecord.store.desk import Desk
from onrecord.store.diary import open_diary
from onrecord.store.tables import deliveries, holds, writes
from tests.faults import store_scenes as scenes
from tests.faults.store_scenes import MONDAY, booking_call, summary, to_read_back
from tests.store.conftest import dav, postgresql, radicale_server, shared_store  # noqa: F401
from tests.store.test_caldav import WEBHOOK, expire_changes

ROOT = Path(__file__).parents[2]


@pytest.fixture
def demo(tmp_path):
    shutil.copytree(ROOT / "documents", tmp_path / "documents")
    for name in ("agent.toml", "catalog.sqlite"):
        shutil.copy(ROOT / name, tmp_path)
    return lambda **more: Settings(**dict(load_settings(tmp_path)) | {"data": str(tmp_path / "data")} | more)


@pytest.fixture(scope="module")
def play():
    """Runs a scene in a process that has none of pytest's threads, and so can fork."""
    with ProcessPoolExecutor(1, get_context("spawn")) as stage:
        yield lambda scene, settings, *more: stage.submit(scene, settings, dict(os.environ), *more).result()


@pytest.fixture(scope="module")
def models():
    return load_models(load_settings(ROOT))[:3]


def check_after_kills(settings, told, booked, kills):
    codes = [booking["code"] for booking in booked]
    assert all(any(result.items() <= booking.items() for booking in booked) for result in told), "none is lost"
    assert len({(booking["date"], booking["time"]) for booking in booked}) == len(booked), "none is there twice"
    assert 2 < len(told) <= len(booked) < 2 * kills
    with open_store(settings).connect() as connection:
        assert connection.scalar(text("PRAGMA integrity_check")) == "ok"
        done = connection.scalars(select(writes.c.result).where(writes.c.status == "done"))
        assert sorted(result["code"] for result in done) == sorted(codes)
        assert sorted(it["data"]["code"] for it in connection.scalars(select(deliveries.c.payload))) == sorted(codes)
        assert set(connection.scalars(select(holds.c.booking))) == set(codes)


def test_kill_9_at_50_random_moments_loses_no_confirmed_booking_and_duplicates_none(play, demo):
    settings = demo(notify=WEBHOOK)
    check_after_kills(settings, *play(scenes.kills, settings, 50), 50)


def test_after_kill_9_a_calendar_holds_the_bookings_and_nothing_else(play, demo, dav):  # noqa: F811
    calendar = dav.calendar()
    settings = demo(notify=WEBHOOK, calendar={"url": calendar.url} | dav.login)
    told, booked = play(scenes.kills, settings, 20, True)
    check_after_kills(settings, told, booked, 20)
    dav.settle()
    expire_changes(engine := open_store(settings))
    open_diary(settings, engine).catch_up(MONDAY)
    assert sorted(event.uid for event in calendar.events()) == sorted(booking["uid"] for booking in booked)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_20_callers_on_two_servers_race_for_one_slot_and_one_wins(play, demo, request, database):
    store = request.getfixturevalue("shared_store") if database == "postgresql" else {}
    replies, (booking,) = play(scenes.race, demo(store=store))
    assert Counter(reply["sources"][0] for reply in replies) == {"tool:book": 1, "phrase:just_taken": 19}
    assert [reply["committed"]["code"] for reply in replies if reply["committed"]] == [booking["code"]]


def test_wherever_the_disk_fills_up_nothing_is_claimed_that_is_not_in_the_ledger(play, demo):
    *failures, success = tries = play(scenes.full_disk, demo(), ())
    assert success["recorded"] == success["replies"][0]["sources"]
    assert {bool(attempt["booked"]) for attempt in failures} == {False, True}, "it filled before and after the booking"
    for attempt in failures:
        (reply,), booked = attempt["replies"], bool(attempt["booked"])
        assert reply["committed"] is None
        assert all(source.startswith("phrase:") for source in reply["sources"])
        assert reply["sources"][0] in (["phrase:unknown"] if booked else ["phrase:ledger_down", "phrase:failed"])
        assert ("tool:book" in attempt["later"]["sources"]) == booked, "a booking is confirmed once there is room"
    for attempt in tries:
        assert attempt["other"]["sources"][0] == ("phrase:just_taken" if attempt["booked"] else "tool:book")


def test_a_disk_that_stays_full_gets_an_apology_and_then_a_hang_up(play, demo):
    (attempt,) = play(scenes.full_disk, demo(), ("How much is Willow Court?", "What are your fees?"))
    assert [(reply["sources"], reply["ends"]) for reply in attempt["replies"]] == [
        (["phrase:ledger_down"], False),
        (["phrase:ledger_down"], True),
    ]


class Reception:
    def reachable(self, to):
        return True


def test_without_a_ledger_a_caller_still_gets_a_person_or_the_emergency_instruction(demo, models):
    settings = demo(routes={"desk": {"type": "transfer", "to": "201", "hours": "24/7"}, "callback": {}})
    agent = Agent(settings, *models, lambda: MONDAY)
    with agent.store.begin() as connection:
        connection.execute(text("DROP TABLE sentences"))
    reply = Call(agent, operator=Reception()).respond("How much is Willow Court?")
    assert (reply.transfer.to, {sentence.source.kind for sentence in reply.sentences}) == ("201", {"phrase"})
    reply = Call(agent, operator=Reception()).respond("I smell gas.")
    assert "0800 111 999" in " ".join(sentence.text for sentence in reply.sentences)


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as owner:
        owner.execute("BEGIN EXCLUSIVE")
        owner.execute("UPDATE listings SET rent = rent + 1")
        yield


@contextmanager
def missing(path):
    away = path.rename(path.with_suffix(".away"))
    yield
    away.rename(path)


@pytest.mark.parametrize("fault", [locked, missing])
def test_without_its_catalog_the_agent_says_so_takes_a_callback_and_recovers(demo, models, fault):
    agent = Agent(demo(), *models, lambda: MONDAY)
    asker, booker, bystander = Call(agent), to_read_back(agent, booking_call()), Call(agent)
    with fault(agent.settings.folder / "catalog.sqlite"):
        assert summary(asker.respond("How much is Willow Court?"))["sources"][0] == "phrase:refuse_unavailable"
        replies = [asker.respond(turn) for turn in ("Yes please.", "Nora Quill", "07700 900123", "Yes.")]
        assert replies[-1].committed["operation"] == "callback"
        assert summary(booker.respond("Yes."))["sources"][0] == "phrase:failed"
        assert bystander.respond("Are you open tomorrow?").action == "answer"
    assert (len(Desk(agent.store, agent.diary).callbacks("waiting")), agent.diary.standing()) == (1, [])
    assert bystander.respond("How much is Willow Court?").action == "quote"


def test_without_its_calendar_the_agent_offers_no_time_and_takes_a_callback(demo, models, dav):  # noqa: F811
    agent = Agent(demo(calendar={"url": dav.calendar().url} | dav.login), *models, lambda: MONDAY)
    dav.meddle, call = lambda environ, answer: "503 Down", Call(agent)
    assert summary(call.respond(booking_call()[0]))["sources"][0] == "phrase:refuse_unavailable"
    replies = [call.respond(turn) for turn in ("Yes please.", "Nora Quill", "07700 900123", "Yes.")]
    assert replies[-1].committed["operation"] == "callback"
