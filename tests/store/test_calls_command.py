from datetime import UTC, datetime, timedelta

import pytest
import typer
from typer.testing import CliRunner

from onrecord.config import load_settings
from onrecord.errors import SourceUnavailable
from onrecord.executor import Executor
from onrecord.sentence import Sentence, Source
from onrecord.store.database import open_store
from onrecord.store.diary import Diary
from onrecord.store.journal import Journal
from onrecord.store.ledger import Ledger
from onrecord.turn import Reply, Turn
from onrecord.writes import Book, Callback, Request
from pipeline.commands.calls import calls_command

NOW = datetime.now(UTC)
RENT = Sentence("It is £1,150.", Source("catalog", "AF101"), "It is eleven fifty.", {"rent": 1150})
MORE = Sentence("Anything else?", Source("phrase", "more"), "Anything else?")
AGENT = """name = "Test Homes"
documents.path = "faq.md"
schedule.hours = "24/7"
appointments.visit.item = false
routes.callback.type = "callback"
"""


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "agent.toml").write_text(AGENT)
    (tmp_path / "faq.md").write_text("We are always open.")
    return load_settings(tmp_path)


def calls(settings, *arguments):
    app = typer.Typer()
    app.command()(calls_command)
    return CliRunner().invoke(app, ["--agent", str(settings.folder), *arguments])


def test_a_call_is_shown_with_sources_values_and_what_was_heard(settings):
    ledger, turn = Ledger(open_store(settings)), Turn("[bold]How much\x1b[2J is it?", "speech", 0.8, after_reply=0)
    ledger.open_call("abc123", "web", NOW)
    ledger.record("abc123", None, Reply(0, "", "chat", (MORE,)), {}, NOW)
    ledger.record("abc123", turn, Reply(1, turn.text, "quote", (RENT, MORE), item="AF101"), {"ms": 5}, NOW)
    ledger.played("abc123", 1, 0, "cut")
    ledger.note("abc123", "cards_unacknowledged", {"reply": 1}, NOW)
    ledger.close_call("abc123", NOW)

    greeting, quote = ledger.exchanges("abc123")
    assert (greeting.turn, quote.turn, quote.detail, quote.trace) == (None, turn, {"item": "AF101"}, {"ms": 5})
    assert ledger.call("abc").closed == NOW
    assert "abc123" in calls(settings).output
    shown = calls(settings, "abc").output
    assert '[cut] catalog:AF101 {"rent": 1150}' in shown
    assert shown.count("[unplayed] phrase:more") == 2
    assert "cards_unacknowledged" in shown
    assert "[bold]How much" in shown
    assert "\x1b" not in shown
    assert "No call" in str(calls(settings, "%").exception)


def test_a_reply_that_cannot_be_recorded_raises(settings):
    with pytest.raises(SourceUnavailable):
        Ledger(open_store(settings)).record("never-opened", None, Reply(0, "", "chat", (MORE,)), {}, NOW)


def test_the_owner_sees_bookings_callbacks_and_unsettled_requests(settings):
    engine = open_store(settings)
    executor = Executor(settings, engine, Diary(settings, engine), None)
    assert "No upcoming bookings" in calls(settings, "--bookings").output
    booked = executor.run(Book("visit", None, NOW + timedelta(days=1), "Ann", "0770"), key="1", call="c", now=NOW)
    executor.run(Callback("callback", "Bo", "07700900456", "a survey"), key="2", call="c", now=NOW)
    Journal(engine).enter("third", Request("refund", {"amount": 20}), "c", NOW)

    assert booked.result["code"] in calls(settings, "--bookings").output
    assert "07700900456" in calls(settings, "--callbacks").output
    assert "could not be confirmed: 1" in calls(settings).output
    assert '{"amount": 20}' in calls(settings, "--unsettled").output
    assert "Nothing is unsettled" in calls(settings, "--settle", "third", "--unsettled").output
    assert calls(settings, "--settle", "third").exit_code == 1
