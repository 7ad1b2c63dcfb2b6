"""The console's queries use nothing that only SQLite has."""

from datetime import timedelta

from sqlalchemy import create_engine

from onrecord.executor import Executor
from onrecord.review.query import Query
from onrecord.sentence import Sentence, Source
from onrecord.settings import Settings
from onrecord.store.database import migrate
from onrecord.store.desk import Desk
from onrecord.store.diary import Diary
from onrecord.store.journal import Journal
from onrecord.store.ledger import Ledger
from onrecord.store.logins import Logins
from onrecord.store.refusals import close_wordings, open_wordings
from onrecord.turn import Reply, Turn
from onrecord.writes import Book
from tests.catalog.test_databases import postgresql, server  # noqa: F401

SORRY = Sentence("Sorry.", Source("phrase", "refuse_not_on_record"), "Sorry.")


def test_search_refusals_the_desk_and_logins_work_on_postgresql(postgresql, tmp_path):  # noqa: F811
    settings = Settings(folder=tmp_path, name="x", schedule={"hours": "24/7"}, appointments={"visit": {}})
    engine = create_engine(postgresql[0].replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        migrate(connection)
    ledger, diary, now = Ledger(engine), Diary(settings, engine), Query(since="2030-03-04").filter(settings).since
    for call, question in enumerate(("Any boats?", "Any bikes?", "any boats")):
        ledger.open_call(str(call), "phone", now, "07700900123")
        ledger.record(str(call), Turn(question), Reply(0, question, "refuse_and_route", (SORRY,)), {}, now)
    found = ledger.calls(5, Query("boat", "0123", "refused", "2030-03-04", "2030-03-04").filter(settings))
    assert [(call.id, call.outcomes) for call in found] == [("2", ("refused",)), ("0", ("refused",))]

    boats, bikes = open_wordings(engine, 5)
    close_wordings(engine, [boats.key], now)
    assert (boats.calls, open_wordings(engine, 5)) == (2, [bikes])

    wish, desk = Book("visit", None, now + timedelta(days=1), "Ann", "07700900123"), Desk(engine, diary)
    booked = Executor(settings, engine, diary, None).run(wish, key="k", call="0", now=now).result
    assert (Journal(engine).bookings_then(wish.phone, now), desk.backlog(now)["bookings"]) == ([booked], 1)
    desk.cancel_booking(booked["code"], now)
    assert desk.bookings("upcoming", now) == []

    (logins := Logins(engine)).set_password("plum tractor violin")
    assert logins.is_open(logins.sign_in("plum tractor violin", now), now)
    engine.dispose()
