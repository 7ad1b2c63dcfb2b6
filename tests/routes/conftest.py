import shutil
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from models.decider import load_decider
from models.embedder import load_embedder
from models.reranker import load_reranker
from onrecord.agent import Agent
from onrecord.config import load_settings
from tests.routes.servers import PASSWORD, SECRET, TOKEN, Web

DEMO = Path(__file__).parents[2]
ROUTES = """
[routes.reception]
type = "transfer"
to = "201"

[routes.callback]
type = "callback"

[routes.text]
type = "text"
link = "https://example.com/contact"
item_link = "https://example.com/listings/{reference}"
"""


class Clock:
    """Stopped on Monday 1 March 2027, while the agency is open."""

    def __init__(self):
        self.set("03-01 10:00")

    def set(self, moment):
        self.now = datetime.fromisoformat(f"2027-{moment}").replace(tzinfo=ZoneInfo("Europe/London"))

    def __call__(self):
        return self.now


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    for name, value in {"HOOK_SECRET": SECRET, "SMS_TOKEN": TOKEN, "MAIL_PASSWORD": PASSWORD}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def hook():
    with closing(Web()) as web:
        yield web


@pytest.fixture
def gateway():
    with closing(Web()) as web:
        yield web


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def text_models():
    models = load_settings(DEMO).models
    return load_embedder(models), load_reranker(models), load_decider(models, "en")


@pytest.fixture
def new_folder(tmp_path_factory, hook, gateway):
    """The demo agency with other routes, a webhook and a gateway. `sms` is added to the gateway's settings."""

    def new(routes=ROUTES, sms=""):
        folder = tmp_path_factory.mktemp("agency")
        shutil.copytree(DEMO / "documents", folder / "documents")
        shutil.copy(DEMO / "catalog.sqlite", folder)
        notify = f'[notify.webhook]\nurl = "{hook.url}"\nsecret_env = "HOOK_SECRET"\n'
        notify += f'[notify.sms]\nurl = "{gateway.url}"\ntoken_env = "SMS_TOKEN"\ntimeout_seconds = 15\n{sms}\n'
        demo = (DEMO / "agent.toml").read_text()
        (folder / "agent.toml").write_text(
            demo.replace('[routes.callback]\ntype = "callback"\n', routes + "\n" + notify)
        )
        return folder

    return new


@pytest.fixture
def new_agent(new_folder, text_models, clock):
    """An agent that is delivering."""
    with ExitStack() as running:

        def new(routes=ROUTES, sms=""):
            agent = Agent(load_settings(new_folder(routes, sms)), *text_models, clock)
            running.enter_context(agent.dispatch.running())
            return agent

        yield new


@pytest.fixture
def agent(new_agent):
    return new_agent()
