"""`onrecord eval` and `onrecord bench` leave the owner's systems alone."""

import shutil
from datetime import datetime
from pathlib import Path

import httpx
import pytest

from evals.harness.stage import ISOLATED_ONRECORD, scratch_stage
from evals.serving import running_server
from onrecord.call import Call
from onrecord.config import load_settings
from tests.faults.store_scenes import booking_call

ROOT = Path(__file__).parents[2]


@pytest.fixture
def connected(tmp_path, dav):
    """An agent whose database cannot be opened, and whose every other address leads to a server that counts."""
    shutil.copy(ROOT / "catalog.sqlite", tmp_path)
    shutil.copytree(ROOT / "documents", tmp_path / "documents")
    sections = f"""
        [store]
        url_env = "NO_SUCH_VARIABLE"
        [calendar]
        url = "{dav.home}bookings/"
        [notify.webhook]
        url = "{dav.home}hook"
        secret_env = "NO_SUCH_VARIABLE"
        [notify.sms]
        url = "{dav.home}sms"
    """
    (tmp_path / "agent.toml").write_text(f'data = "real"\n{(ROOT / "agent.toml").read_text()}{sections}')
    dav.requests.clear()
    yield tmp_path
    assert dav.requests == []
    assert {path.name for path in tmp_path.glob("real/*")} <= {"agent.json", "folder.lock"}


def test_an_evaluation_books_and_texts_on_its_own_stage(connected):
    with scratch_stage(load_settings(connected), datetime.fromisoformat("2027-03-01T08:00")) as stage:
        call, (wish, name, _, yes) = Call(stage.agent), booking_call()
        replies = [call.respond(turn) for turn in (wish, name, "07400 123456", yes, yes)]
    assert [reply.committed["operation"] for reply in replies[-2:]] == ["book", "text"]


def test_a_measured_server_has_a_store_of_its_own(connected):
    with running_server([*ISOLATED_ONRECORD, "serve", "--agent", str(connected)]) as server:
        assert httpx.get(f"{server.url.rstrip('/')}/feed/none.ics", timeout=60, trust_env=False).status_code == 404
        assert list(server.data.glob("*/store.sqlite"))
