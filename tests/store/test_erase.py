"""`onrecord erase`, on calls made to the real agent."""

import shutil
import sqlite3
import tomllib
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select
from typer.testing import CliRunner

from models.loading import load_models
from onrecord.agent import Agent
from onrecord.call import Call
from onrecord.config import load_settings
from onrecord.erasure.number import Number
from onrecord.review.answers import Answers
from onrecord.review.disputes import save_case
from onrecord.scripts import disputes_file
from onrecord.settings import Settings
from onrecord.store import retention
from onrecord.store.folder import data_folder, recording_file
from onrecord.store.tables import metadata
from onrecord.writes import Book, Callback
from pipeline.commands.erase import erase
from tests.store.servers import USER

ROOT = Path(__file__).parents[2]
BRITAIN = Settings(folder=ROOT, name="x", timezone="Europe/London", currency="GBP")
HOOK = '[notify.webhook]\nurl = "https://hooks.invalid/"\nsecret_env = "UNUSED"\n'
QUESTION, OTHER_QUESTION = "Do you rent out zeppelins?", "Do you sell submarines?"
SECRETS = (b"7700900123", b"7700 900123", b"quillfeather", b"zeppelin", b"marmalade", b"nine hundred")


@pytest.fixture(scope="module")
def models():
    return load_models(load_settings(ROOT))


@pytest.fixture
def agency(models, tmp_path_factory):
    """On a Monday morning that is always ahead, since the command goes by the real clock."""
    monday = datetime.fromisocalendar(datetime.now(UTC).year + 2, 10, 1).replace(hour=8, tzinfo=UTC)

    def make(more=""):
        folder = tmp_path_factory.mktemp("agency")
        shutil.copy(ROOT / "catalog.sqlite", folder)
        shutil.copytree(ROOT / "documents", folder / "documents")
        (folder / "agent.toml").write_text(f"{(ROOT / 'agent.toml').read_text()}\n{HOOK}{more}")
        return Agent(load_settings(folder), *models[:3], lambda: monday)

    return make


def ring(agent, *turns, caller=None):
    call = Call(agent, "phone", caller=caller)
    call.greet()
    for turn in turns:
        call.respond(turn)
    call.close()
    (path := recording_file(agent.settings, call.id)).parent.mkdir(exist_ok=True)
    path.write_text(" ".join(turns))
    return call.id


def fill(agent):
    """Nora's five calls and Oscar's two, of which it returns the ids."""
    visit = "I'd like to visit Willow Court on Thursday at {} am."
    ring(agent, visit.format(10), "Nora Quillfeather", "07700 900123", "Yes.")
    asked = ring(agent, QUESTION, caller="+447700900123")
    ring(agent, "My marmalade is on oh double seven double oh, nine hundred one two three.")
    ring(agent, "It is about the marmalade, and I am on 0770", "0900", "123")
    wish = Callback("callback", "Nora Quillfeather", "0044 7700 900123", "marmalade")
    assert agent.executor.run(wish, key="k", call=ring(agent, "Hello, marmalade."), now=agent.now()).status == "done"
    booked = ring(agent, visit.format(11), "Oscar Pike", "07700 900124", "Yes.")
    other = ring(agent, OTHER_QUESTION, caller="07700900124")
    assert len(agent.diary.upcoming(agent.now())) == 2
    Answers(agent.settings).write("Do you have vehicles?", "We deal only in homes.", [QUESTION, OTHER_QUESTION])
    for call in (asked, other):
        save_case(agent.settings, agent.store, agent.catalog, call, 1, "refuse")
    return {booked, other}


def run(agent, *arguments, typed=""):
    app = typer.Typer()
    app.command()(erase)
    return CliRunner().invoke(app, ["--agent", str(agent.settings.folder), *arguments], input=typed)


def rows(agent):
    with agent.store.connect() as connection:
        return str([connection.execute(select(table)).all() for table in metadata.sorted_tables]).lower()


def kept(agent):
    """Which of Nora's details are in any row, or in the bytes of any file."""
    files = (path.read_bytes() for path in data_folder(agent.settings).rglob("*") if path.is_file())
    everything = b"".join(files).lower() + rows(agent).encode()
    return {secret for secret in SECRETS if secret in everything}


def test_a_caller_is_gone_from_every_row_and_every_byte_and_another_is_untouched(agency):
    agent = agency()
    others = fill(agent)
    assert len(kept(agent)) == 6
    result = run(agent, "+44", "(0)7700", "900-123", typed="07700900123\n")
    assert result.exit_code == 0, result.exception
    assert all(words in result.output for words in ("Nora Quillfeather", "UPCOMING", "STILL WAITING", "disputes: 1"))
    assert kept(agent) == set()

    assert {call.id for call in agent.ledger.calls()} == others
    assert {path.stem for path in recording_file(agent.settings, "").parent.iterdir()} == others
    assert [booking.name for booking in agent.diary.upcoming(agent.now())] == ["Oscar Pike"]
    assert Answers(agent.settings).labelled() == ["do you sell submarines"]
    (case,) = tomllib.loads(disputes_file(agent.settings).read_text())["calls"]["disputes"]
    assert case["turns"][0]["say"] == OTHER_QUESTION
    assert "booking.created" in rows(agent)


def test_nothing_is_erased_by_a_slip(agency):
    agent = agency()
    fill(agent)
    before = rows(agent)
    attempts = [
        (["07700900124"], "07700900123\n", "not the same"),
        (["07700900123"], "y\n", "not the same"),
        (["07700900123"], "", "--yes"),
        (["07700900132", "--yes"], "", "keeps nothing about +447700900132"),
        (["900123", "--yes"], "", "not a whole phone number"),
        (["Nora", "--yes"], "", "not a whole phone number"),
        (["--yes"], "", "either"),
    ]
    for arguments, typed, message in attempts:
        assert message in str(run(agent, *arguments, typed=typed).exception)
    assert "Nora" in run(agent, "07700900123", "--dry-run", "--yes").output
    assert (rows(agent), len(kept(agent))) == (before, 6)


def test_a_call_with_no_number_is_erased_by_its_id(agency):
    agent = agency()
    call, other = ring(agent, QUESTION), ring(agent, OTHER_QUESTION)
    assert run(agent, "--call", call[:8], typed=f"{call[:8]}\n").exit_code == 0
    assert (kept(agent), [call.id for call in agent.ledger.calls()]) == (set(), [other])


def test_a_reader_that_keeps_the_log_alive_is_reported_and_a_second_run_finishes(agency, monkeypatch):
    monkeypatch.setattr("onrecord.erasure.eraser.CHECKPOINT_TRIES", 1)
    agent = agency()
    ring(agent, QUESTION, caller="07700900123")
    with closing(sqlite3.connect(agent.store.url.database)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM calls").fetchall()
        assert "run this command again" in str(run(agent, "07700900123", "--yes").exception)
    run(agent, "07700900123", "--yes")
    assert kept(agent) == set()


def test_calendar_events_go_too_even_those_that_the_store_has_forgotten(agency, dav):
    calendar = dav.calendar()
    login = f'user = "{USER}"\npassword_env = "CALENDAR_PASSWORD"\ntimeout_seconds = 15\n'
    agent = agency(f'[calendar]\nurl = "{calendar.url}"\n{login}')
    calendar.add("DTSTART:20200101T100000Z\nSUMMARY:Staff's own\nDESCRIPTION:07700900123")
    wish = Book("visit", "AF101", agent.now() + timedelta(days=1, hours=2), "Nora Quillfeather", "07700900123")
    assert agent.executor.run(wish, key="early", call="early", now=agent.now()).status == "done"
    retention.purge(agent.settings, agent.store, agent.now() + timedelta(200))
    fill(agent)

    assert "keeps nothing" in str(run(agent, "07700900999", "--yes").exception)
    dav.meddle = lambda environ, answer: "503 Down" if environ["REQUEST_METHOD"] == "DELETE" else answer()
    assert "503" in str(run(agent, "07700900123", "--yes").exception)
    assert len(kept(agent)) == 6, "what leads to the events is kept for the next try"

    def look_meanwhile(environ, answer):
        body = answer()
        if environ["REQUEST_METHOD"] == "DELETE":
            agent.diary.catch_up(agent.now())
        return body

    dav.meddle = look_meanwhile
    assert "Calendar events: 2" in run(agent, "07700900123", "--yes").output
    assert kept(agent) == set(), "a serving agent has queued no word of a cancellation"
    assert sorted(event.summary.partition(":")[0] for event in calendar.events()) == ["Oscar Pike", "Staff's own"]


def test_another_box_removes_its_own_files(agency, shared_store):
    here, there = (agency('[store]\nurl_env = "TEST_DATABASE"\n') for _ in range(2))
    others = fill(there)
    assert run(here, "07700900123", "--yes").exit_code == 0
    assert (kept(here), bool(kept(there))) == (set(), True)
    retention.purge(there.settings, there.store, datetime.now(UTC))
    assert kept(there) == set()
    assert {path.stem for path in recording_file(there.settings, "").parent.iterdir()} == others


FORMS = ("07{}", "+447{}", "00447{}", "447{}", "+44 (0)7{}", "7{}", "tel:+44-7{}")


@given(st.integers(400_000_000, 599_999_998), st.sampled_from(FORMS), st.sampled_from(FORMS), st.sampled_from(" .-"))
def test_a_number_is_known_in_every_form_and_its_neighbour_in_none(digits, typed, stored, gap):
    def written(form, digits):
        return form.format(f"{digits:_}".replace("_", gap))

    number = Number(written(typed, digits), BRITAIN)
    for candidate, expected in ((written(stored, digits), True), (written(stored, digits + 1), False)):
        assert number.is_same(candidate) == number.is_in({"values": [f"Ring {candidate}."]}) == expected
        assert number.is_said([f"Ring {candidate} please"]) == expected


def test_a_number_that_lies_inside_a_longer_one_is_not_it():
    number = Number("030 123456", BRITAIN.model_copy(update={"timezone": "Europe/Berlin"}))
    assert number.is_said(["It is 030 123456."])
    for other in ("030 1234567", "040 30123456", "+33 30123456"):
        assert not number.is_same(other)
    assert not number.is_said(["It is 030 1234567."])
