"""Several boxes on one real PostgreSQL server."""

import os
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from onrecord.errors import OnRecordError, SourceUnavailable
from onrecord.store.database import location
from onrecord.store.ledger import Ledger
from onrecord.store.tables import metadata
from onrecord.turn import Reply, Turn
from onrecord.writes import Move
from tests.store.servers import PASSWORD, free_port


def test_boxes_that_start_together_migrate_once_and_share_bookings_and_calls(new_office, shared_store, tmp_path):
    together = threading.Barrier(4)

    def start(box):
        together.wait(60)
        return new_office(store=shared_store, folder=tmp_path)

    with ThreadPoolExecutor(4) as pool:
        one, two, *_ = pool.map(start, range(4))
    with one.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    code = one.book("02 10:00").result["code"]
    assert two.book("02 10:15").status == "taken"
    assert two.run(Move(code, two.at("03 10:00"))).status == "done"
    assert one.starts() == ["03 10:00"]
    Ledger(one.engine).open_call("abc", "web", one.now)
    Ledger(one.engine).record("abc", Turn("a\0b"), Reply(0, "a\0b", "chat", ()), {}, one.now)
    assert [call.first_words for call in Ledger(two.engine).calls()] == ["a b"]
    assert PASSWORD not in location(one.engine)


def test_a_server_that_restarts_is_missed_only_while_it_is_down(new_office, shared_store, postgresql, caplog):
    office, idle = new_office(store=shared_store), new_office(store=shared_store)
    assert office.book("02 10:00").status == "done"
    postgresql.stop()
    try:
        with pytest.raises(SourceUnavailable) as raised:
            office.diary.obstacle("visit", "A", office.at("03 10:00"), office.now)
        assert office.book("03 10:00").status == "failed"
    finally:
        postgresql.start()
    assert office.book("04 10:00").status == "done"
    assert idle.starts() == ["02 10:00", "04 10:00"], "a connection from before the restart is replaced unseen"
    assert PASSWORD not in f"{raised.value}{caplog.text}"


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("", "Set the variable TEST_DATABASE"),
        ("mysql://a:hunter2@127.0.0.1/b", "not a PostgreSQL URL"),
        ("host=127.0.0.1 password=hunter2", "not a PostgreSQL URL"),
        ("postgresql://a:x@hunter2@127.0.0.1/b", "%40"),
        ("postgresql://a:hunter2/b", "not a PostgreSQL URL"),
        ("postgres://owner:hunter2@127.0.0.1:{port}/postgres", "authentication failed"),
        ("postgresql://127.0.0.1:{closed}/b?password=hunter2", "server is running"),
    ],
)
def test_a_wrong_url_gives_one_clear_error_without_its_password(new_office, postgresql, monkeypatch, url, message):
    monkeypatch.setenv("TEST_DATABASE", url.format(port=postgresql.port, closed=free_port()))
    with pytest.raises(OnRecordError, match=message) as raised:
        new_office(store={"url_env": "TEST_DATABASE"})
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


def test_a_url_given_in_place_of_its_variable_is_not_repeated(new_office, shared_store):
    with pytest.raises(OnRecordError, match="name of the variable") as raised:
        new_office(store={"url_env": os.environ["TEST_DATABASE"]})
    assert PASSWORD not in str(raised.value)
