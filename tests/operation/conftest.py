from copy import copy

import pytest

from models.hearing import Hearing
from models.loading import load_agent
from models.recordings import Recordings
from models.voice import Voice
from onrecord.config import load_settings
from pipeline.switchboard import Switchboard
from tests.operation.hosting import DEMO, hosted, with_web


@pytest.fixture(scope="session")
def parts(tmp_path_factory):
    settings = load_settings(DEMO).model_copy(update={"data": str(tmp_path_factory.mktemp("calls"))})
    return load_agent(settings), Hearing(settings), Voice(settings.models.voice, steady=True)


@pytest.fixture(scope="session")
def serving(parts):
    """The demo's server in this process, with these lines under [web]. All such servers share their models."""

    def serve(web="", host="127.0.0.1", calls=3):
        agent, hearing, voice = copy(parts[0]), *parts[1:]
        agent.settings = agent.settings.model_copy(update={"web": with_web(web).web})
        return hosted(Switchboard(agent, hearing, Recordings(voice), calls), host)

    return serve
