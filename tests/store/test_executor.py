import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path

import pytest
from sqlalchemy import text

from onrecord.catalog.catalog import Catalog
from onrecord.config import load_settings
from onrecord.errors import SourceUnavailable
from onrecord.store.desk import Desk
from onrecord.writes import Callback, Cancel, Move

ROOT = Path(__file__).parents[2]


@contextmanager
def failing_commits(engine, monkeypatch, *faults):
    """Each commit of a change in turn is `ok`, `lost` before it lands, or lands but is `unacknowledged`."""
    commit, execute, remaining, verbs = engine.dialect.do_commit, engine.dialect.do_execute, list(faults), set()

    def do_execute(cursor, statement, *more):
        verbs.add(statement.split()[0])
        execute(cursor, statement, *more)

    def do_commit(connection):
        fault = remaining.pop(0) if remaining and verbs - {"SELECT"} else "ok"
        verbs.clear()
        connection.rollback() if fault == "lost" else commit(connection)
        if fault != "ok":
            raise sqlite3.OperationalError("disk I/O error")

    with monkeypatch.context() as patch:
        patch.setattr(engine.dialect, "do_execute", do_execute)
        patch.setattr(engine.dialect, "do_commit", do_commit)
        yield remaining


def test_a_key_writes_once_however_often_it_comes(office):
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda _: office.book("02 10:00", key="same"), range(8)))
    assert outcomes[0].status == "done"
    assert all(outcome == outcomes[0] for outcome in outcomes)
    assert office.book("03 10:00", key="same").status == "failed", "another write's result is no confirmation"
    assert office.starts() == ["02 10:00"]


@pytest.mark.parametrize(
    ("faults", "status", "starts"),
    [(["lost"], "failed", []), (["ok", "lost"], "failed", []), (["ok", "unacknowledged"], "done", ["02 10:00"])],
)
def test_a_failed_commit_is_settled_from_the_store(office, monkeypatch, faults, status, starts):
    with failing_commits(office.engine, monkeypatch, *faults):
        assert office.book("02 10:00").status == status
    assert office.starts() == starts


@pytest.mark.parametrize(("fault", "day"), [("unacknowledged", "02"), ("lost", "03")])
def test_trying_again_after_an_unknown_outcome_leaves_one_booking(office, monkeypatch, fault, day):
    with failing_commits(office.engine, monkeypatch, "ok", fault, "lost"):
        assert office.book("02 10:00").status == "unknown"
    assert office.book("03 10:00").result["date"] == f"2027-03-{day}"
    assert office.starts() == [f"{day} 10:00"]


def test_an_unreadable_diary_is_never_free_and_logs_no_caller(office, caplog):
    with office.engine.begin() as connection:
        connection.execute(text("DROP TABLE holds"))
    with pytest.raises(SourceUnavailable):
        office.diary.free("visit", "AF101", date(2027, 3, 2), office.now)
    assert office.book("02 10:00").status == "failed"
    assert office.starts() == []
    assert "holds" in caplog.text
    assert "Ann" not in caplog.text
    assert "900123" not in caplog.text


def test_the_row_rule_is_checked_again_at_the_write(new_office, tmp_path):
    for name in ("agent.toml", "catalog.sqlite"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "documents", tmp_path / "documents")
    office = new_office(Catalog(load_settings(tmp_path)))
    code = office.book("02 10:00").result["code"]
    with closing(sqlite3.connect(tmp_path / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE listings SET status = 'let' WHERE reference = 'AF101'")
    assert office.book("03 10:00").status == "gone"
    assert office.run(Move(code, office.at("03 10:00"))).status == "gone"
    assert office.run(Cancel(code)).status == "done"
    assert office.book("03 10:00", None, "valuation").status == "done"
    (tmp_path / "catalog.sqlite").write_text("broken")
    assert office.book("04 10:00", "AF102").status == "failed"


def test_a_callback_is_stored_only_for_a_configured_route(office):
    assert office.run(Callback("sms", "Ann", "07700900123", "a survey")).status == "failed"
    outcome = office.run(Callback("callback", "Ann", "07700900123", "a survey", "AF101"))
    (stored,) = Desk(office.engine, office.diary).callbacks("all")
    assert outcome.result == {"operation": "callback", "id": stored.id}
    assert (stored.name, stored.phone, stored.reason, stored.item) == ("Ann", "07700900123", "a survey", "AF101")
