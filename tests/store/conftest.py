from dataclasses import dataclass
from datetime import datetime
from itertools import count
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import Engine

from onrecord.executor import Executor
from onrecord.settings import Settings
from onrecord.store.database import open_store
from onrecord.store.diary import Diary, open_diary
from onrecord.writes import Book
from tests.store.servers import PASSWORD, USER, Radicale, running_postgresql

AGENCY = {
    "name": "Test Homes",
    "timezone": "Europe/London",
    "schedule": {"hours": "Mo-Fr 09:00-12:30,13:30-18:00; Sa 10:00-13:00", "closed": ["2027-03-05"]},
    "appointments": {
        "visit": {"minutes": 30, "buffer_minutes": 15, "days_ahead": 60, "staff": ["Alice", "Tom"]},
        "valuation": {"minutes": 60, "item": False, "staff": ["Alice"]},
    },
    "routes": {"callback": {}},
}


@dataclass
class Office:
    """An agent's store on Monday 1 March 2027, at 8 in the morning."""

    settings: Settings
    engine: Engine
    diary: Diary
    executor: Executor
    keys = count()

    @property
    def now(self):
        return self.at("01 08:00")

    def at(self, day_and_time):
        return datetime.fromisoformat(f"2027-03-{day_and_time}").replace(tzinfo=ZoneInfo(self.settings.timezone))

    def run(self, write, key=None, call="call"):
        return self.executor.run(write, key=key or f"key-{next(self.keys)}", call=call, now=self.now)

    def book(self, when, item="AF101", kind="visit", phone="07700 900123", **how):
        return self.run(Book(kind, item, self.at(when), "Ann Lee", phone), **how)

    def starts(self):
        return [f"{booking.start:%d %H:%M}" for booking in self.diary.upcoming(self.now)]


@pytest.fixture(scope="session")
def new_office(tmp_path_factory):
    def new(catalog=None, engine=None, **changes):
        settings = Settings(**{"folder": tmp_path_factory.mktemp("agent")} | AGENCY | changes)
        engine = engine or open_store(settings)
        diary = open_diary(settings, engine)
        return Office(settings, engine, diary, Executor(settings, engine, diary, catalog))

    return new


@pytest.fixture
def office(new_office):
    return new_office()


@pytest.fixture(scope="session")
def radicale_server(tmp_path_factory):
    server = Radicale(tmp_path_factory.mktemp("radicale"))
    yield server
    server.close()


@pytest.fixture
def dav(radicale_server, monkeypatch):
    monkeypatch.setenv("CALENDAR_PASSWORD", PASSWORD)
    radicale_server.meddle = None
    radicale_server.login = {"user": USER, "password_env": "CALENDAR_PASSWORD", "timeout_seconds": 15}
    return radicale_server


@pytest.fixture(scope="session")
def postgresql():
    with running_postgresql() as server:
        yield server


@pytest.fixture
def shared_store(postgresql, monkeypatch):
    """The settings of an empty PostgreSQL database."""
    monkeypatch.setenv("TEST_DATABASE", postgresql.database())
    return {"url_env": "TEST_DATABASE"}
