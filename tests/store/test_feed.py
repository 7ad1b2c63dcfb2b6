from types import SimpleNamespace

import icalendar
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from sqlalchemy import text

from onrecord.store import feeds
from onrecord.writes import Cancel, Move
from pipeline.console.feed import feed_router


@pytest.fixture
def app(office):
    server = FastAPI()
    agent = SimpleNamespace(settings=office.settings, store=office.engine, diary=office.diary, now=lambda: office.now)
    server.include_router(feed_router(agent))
    return TestClient(server)


def events(response):
    assert response.headers["content-type"] == "text/calendar; charset=utf-8"
    return icalendar.Calendar.from_ical(response.content).events


def test_the_feed_follows_each_booking(office, app):
    path = feeds.issue(office.engine)
    first, second = (office.book("02 10:00", item).result["code"] for item in "AB")
    (before,) = events(app.get(path, params={"staff": "Alice"}))
    office.run(Move(first, office.at("30 10:00")))
    office.run(Cancel(second))
    (after,) = events(app.get(path))
    assert (after.uid, after.start, after.summary) == (before.uid, office.at("30 10:00"), "Ann Lee: visit A")
    assert after.sequence > before.sequence
    assert app.get(path, params={"staff": "alice"}).status_code == 404


def test_only_the_latest_address_opens_it_and_the_store_does_not_hold_it(office, app):
    assert app.get("/feed/anything.ics").status_code == 404
    old, new = feeds.issue(office.engine), feeds.issue(office.engine)
    assert (app.get(old).status_code, app.get(new).status_code) == (404, 200)
    with office.engine.connect() as connection:
        assert connection.scalar(text("SELECT hash FROM feeds")) not in new
    feeds.revoke(office.engine)
    assert app.get(new).status_code == 404


def test_a_store_that_cannot_be_read_gives_no_empty_feed(office, app):
    path = feeds.issue(office.engine)
    with office.engine.begin() as connection:
        connection.execute(text("ALTER TABLE bookings RENAME TO gone"))
    assert app.get(path).status_code == 503
