"""Another diary, through `calendar.python`."""

import sqlite3
import threading
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from onrecord.calendars import Slot
from onrecord.config import load_settings
from onrecord.errors import SourceUnavailable
from onrecord.store.folder import data_folder
from onrecord.writes import Cancel, Move

EXAMPLE = Path(__file__).parents[2] / "examples" / "clinic"
HANGING = threading.Event()


@pytest.fixture
def clinic(new_office, tmp_path, monkeypatch):
    monkeypatch.setattr("onrecord.calendars.diary.TURN_SECONDS", 0)
    example = load_settings(EXAMPLE)
    clinic = new_office(**dict(example) | {"data": str(tmp_path)})
    with closing(sqlite3.connect(data_folder(clinic.settings) / "practice.sqlite", isolation_level=None)) as desk:
        clinic.desk = lambda *statement: desk.execute(*statement).fetchall()
        yield clinic


def treat(clinic, when, **how):
    return clinic.book(when, None, "treatment", **how)


def occupy(clinic, therapist, first, last):
    times = clinic.at(first).timestamp(), clinic.at(last).timestamp()
    clinic.desk("INSERT INTO visits (starts, ends, therapist) VALUES (?, ?, ?)", (*times, therapist))


def test_the_example_lists_finds_books_moves_and_cancels(clinic):
    occupy(clinic, "Imogen", "02 08:00", "02 12:00")
    code = treat(clinic, "02 10:00").result["code"]
    visits = "SELECT starts, therapist, patient FROM visits WHERE reference IS NOT NULL"
    assert clinic.desk(visits) == [(clinic.at("02 10:00").timestamp(), "Raj", "Ann Lee")]
    assert clinic.diary.obstacle("treatment", None, clinic.at("02 10:30"), clinic.now) == "taken"
    assert clinic.run(Move(code, clinic.at("02 10:30"))).status == "done"
    clinic.desk("UPDATE visits SET starts = starts + 86400, ends = ends + 86400 WHERE reference IS NOT NULL")
    assert [booking.start for booking in clinic.diary.find("07700900123", clinic.now)] == [clinic.at("03 10:30")]
    assert clinic.run(Cancel(code)).status == "done"
    assert clinic.desk(visits) == []


def test_the_diary_has_the_last_word_on_a_time(clinic, monkeypatch):
    occupy(clinic, "Imogen", "02 08:00", "02 12:00")
    monkeypatch.setattr(clinic.diary.calendar, "slots", lambda start, end: [])
    assert (treat(clinic, "02 10:00").status, clinic.starts()) == ("taken", [])


def test_a_caller_who_asks_again_for_the_same_appointment_gets_the_one_that_stands(clinic):
    first, again = treat(clinic, "02 10:00", call="cut off"), treat(clinic, "02 10:00", call="second try")
    assert (again, clinic.starts()) == (first, ["02 10:00"])
    assert treat(clinic, "02 10:00", phone="07700900456").result["code"] != first.result["code"]


class Faulty:
    def __init__(self, settings):
        self.find = self.book = self.move = self.cancel = self.slots
        self._fault = settings.name

    def slots(self, *_):
        if self._fault == "hangs":
            HANGING.wait(60)
        if self._fault == "throws":
            raise KeyError("Ann Lee")
        return None if self._fault == "returns nothing" else [Slot(*[datetime.fromisoformat("2027-03-02")] * 2)]


@pytest.mark.parametrize("fault", ["throws", "returns nothing", "forgets the zone", "hangs"])
def test_a_faulty_diary_is_never_free_and_logs_no_caller(new_office, fault, caplog):
    office = new_office(name=fault, calendar={"python": f"{__name__}:Faulty", "timeout_seconds": 0.1})
    with pytest.raises(SourceUnavailable):
        office.diary.free("visit", "A", office.at("02 10:00").date(), office.now)
    assert (office.book("02 10:00").status, office.starts()) == ("failed", [])
    assert "calendar" in caplog.text
    assert "Ann" not in caplog.text
    if fault == "hangs":
        HANGING.set()
