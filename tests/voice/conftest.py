import time
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from evals.serving import ONRECORD, running_server
from models.hearing import Hearing
from models.recordings import Recordings
from models.voice import Voice
from onrecord.config import load_settings

DEMO = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def demo():
    return load_settings(DEMO)


@pytest.fixture(scope="session")
def hearing(demo):
    return Hearing(demo, crowds=True)


@pytest.fixture(scope="session")
def voice(demo):
    return Voice(demo.models.voice, steady=True)


@pytest.fixture(scope="session")
def agent(demo, tmp_path_factory):
    """The demo agency on Monday 4 March 2030, with a diary of its own."""
    from models.loading import load_agent

    monday, started = datetime(2030, 3, 4, 8, tzinfo=ZoneInfo(demo.timezone)), time.monotonic()
    settings = demo.model_copy(update={"data": str(tmp_path_factory.mktemp("calls"))})
    return load_agent(settings, lambda: monday + timedelta(seconds=time.monotonic() - started))


@pytest.fixture
def switchboard(agent, hearing, voice):
    from pipeline.switchboard import Switchboard

    return Switchboard(agent, hearing, Recordings(voice), capacity=2)


@pytest.fixture(scope="module")
def server():
    """Not for the whole session: while idle it renders speech ahead, which would take a core from every later test."""
    with running_server([*ONRECORD, "serve", "--agent", str(DEMO), "--calls", "2"]) as running:
        yield running
