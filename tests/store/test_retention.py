import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import func, select

from onrecord.store import retention
from onrecord.store.desk import Desk
from onrecord.store.folder import recording_file
from onrecord.store.journal import Journal
from onrecord.store.ledger import Ledger
from onrecord.store.tables import deliveries, metadata
from onrecord.turn import Reply, Turn
from onrecord.writes import Callback, Request
from tests.store.servers import until
from tests.store.test_caldav import WEBHOOK


def counts(engine):
    with engine.connect() as connection:
        found = {name: connection.scalar(select(func.count()).select_from(t)) for name, t in metadata.tables.items()}
    return {name: count for name, count in found.items() if count}


def add_call(office, call, at, words="Is there a xylophone?"):
    ledger = Ledger(office.engine)
    ledger.open_call(call, "phone", at, "07700900123")
    ledger.record(call, Turn(words), Reply(0, words, "chat", ()), {}, at)
    (path := recording_file(office.settings, call)).parent.mkdir(exist_ok=True)
    path.touch()
    os.utime(path, (at.timestamp(), at.timestamp()))
    return path


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_what_is_over_expires_and_what_is_open_stays(new_office, request, database):
    store = request.getfixturevalue("shared_store") if database == "postgresql" else {}
    office = new_office(store=store | {"keep_days": 10}, notify=WEBHOOK)
    desk, later = Desk(office.engine, office.diary), office.at("20 12:00")
    old, recent = add_call(office, "old", office.now), add_call(office, "recent", office.at("11 12:00"), "Hello")
    office.book("02 10:00"), office.book("12 10:00"), office.book("30 10:00")
    called, waiting = (office.run(Callback("callback", "Ann", "07700900123", why)).result["id"] for why in "ab")
    desk.mark_callback(called, office.now)
    Journal(office.engine).enter("unsettled", Request("refund", {}), "old", office.now)
    with office.engine.begin() as connection:
        connection.execute(deliveries.update().values(at=office.now))
        bookings = deliveries.c.payload["type"].as_string() == "booking.created"
        connection.execute(deliveries.update().where(bookings).values(delivered=office.now, due=None))

    retention.purge(office.settings, office.engine, later)
    assert [call.id for call in Ledger(office.engine).calls()] == ["recent"]
    assert (old.exists(), recent.exists()) == (False, True)
    assert office.starts() == ["12 10:00", "30 10:00"]
    assert office.diary.obstacle("visit", "AF101", office.at("30 10:00"), later) == "taken"
    assert [callback.id for callback in desk.callbacks("all")] == [waiting]
    assert [write.key for write in Journal(office.engine).unsettled()] == ["unsettled"]
    assert counts(office.engine).items() >= {"replies": 1, "writes": 1, "deliveries": 2}.items()


def test_it_is_on_by_default_runs_in_the_background_and_leaves_no_words_in_the_files(office, monkeypatch):
    monkeypatch.setattr(retention, "EVERY_SECONDS", 0.05)
    for number in range(retention.BATCH + 1):
        add_call(office, str(number), datetime.now(UTC) - timedelta(91))
    add_call(office, "recent", datetime.now(UTC) - timedelta(89), "Hello")
    files = list(Path(office.engine.url.database).parent.glob("store.sqlite*"))
    assert any(b"xylophone" in file.read_bytes() for file in files)
    with retention.running(office.settings, office.engine):
        until(lambda: counts(office.engine)["calls"] == 1)
        until(lambda: not any(b"xylophone" in file.read_bytes() for file in files))


def test_forever_keeps_everything(new_office):
    office = new_office(store={"keep_days": "forever"})
    recording = add_call(office, "old", office.now)
    retention.purge(office.settings, office.engine, office.now + timedelta(10_000))
    assert (counts(office.engine)["calls"], recording.exists()) == (1, True)
