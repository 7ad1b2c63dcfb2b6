import shutil
import socket
import subprocess
import time
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from evals.speakers import spoken
from models.hearing import Hearing
from models.loading import load_agent
from models.recordings import Recordings
from models.voice import Voice
from onrecord.config import load_settings
from onrecord.settings.routes import Route
from pipeline.switchboard import Switchboard
from tests.phone.bench import PASSWORD, serving
from tests.phone.pbx import free_port

ROUTES = {"desk": Route(type="transfer", to="reception", ring_seconds=120), "callback": Route(type="callback")}


@pytest.fixture(scope="package")
def office(tmp_path_factory):
    """The demo agency, with a person to transfer to."""
    changes = {"routes": ROUTES, "phrases": {"transfer": "Please hold."}, "data": str(tmp_path_factory.mktemp("calls"))}
    return load_settings(Path(__file__).parents[2]).model_copy(update=changes)


@pytest.fixture(scope="package")
def parts(office):
    """On a Monday morning, while the office is open."""
    monday, started = datetime(2030, 3, 4, 10, tzinfo=ZoneInfo(office.timezone)), time.monotonic()
    agent = load_agent(office, lambda: monday + timedelta(seconds=time.monotonic() - started))
    return agent, Hearing(office), Recordings(Voice(office.models.voice, steady=True))


@pytest.fixture(scope="package")
def isolated(parts):
    """Goes before a command that is to have loopback and no other network. The models are fetched beforehand."""
    prefix = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("needs iproute2, and leave to make a network namespace")
    spoken("Hello.")
    return prefix


@pytest.fixture
def lines(parts):
    return Switchboard(*parts, capacity=2)


@pytest.fixture(scope="package")
def agent_port():
    return free_port()


@pytest.fixture
def listener(agent_port):
    with socket.create_server(("127.0.0.1", agent_port)) as listening:
        yield listening


@pytest.fixture
async def bench(lines, listener, monkeypatch):
    monkeypatch.setenv("ONRECORD_PHONE_PASSWORD", PASSWORD)
    async with serving(lines, listener) as running:
        yield running
