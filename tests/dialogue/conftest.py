import shutil
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from models.decider import load_decider
from models.embedder import load_embedder
from models.reranker import load_reranker
from onrecord.agent import Agent
from onrecord.call import Call
from onrecord.config import load_settings
from onrecord.settings import ModelSettings

ROOT = Path(__file__).parents[2]
MONDAY = datetime(2027, 3, 1, 8, tzinfo=ZoneInfo("Europe/London"))


class Caller:
    """Talks to an agent, and hears each reply to its end."""

    def __init__(self, agent, **options):
        self.agent, self.call = agent, Call(agent, **options)
        self.reply = self.call.greet()

    def says(self, *turns):
        for turn in turns:
            self.reply = self.call.respond(turn)
        return self.reply

    @property
    def text(self):
        return " ".join(sentence.text for sentence in self.reply.sentences)

    def reaches_read_back(self, when="on Thursday at 10 am", name="Nora Quill", phone="07700 900123"):
        self.says(f"I'd like to visit Willow Court {when}.", name, phone)
        assert self.reply.action == "read_back", self.text
        return self

    def bookings(self, phone="07700900123"):
        return self.agent.diary.find(phone, self.agent.now())


@pytest.fixture(scope="session")
def text_models():
    models = ModelSettings()
    return load_embedder(models), load_reranker(models), load_decider(models, "en")


@pytest.fixture(scope="session")
def make_agent(text_models, tmp_path_factory):
    """An agent on a private copy of the demo, or of an example, with an empty diary."""

    def make(source=ROOT, now=MONDAY, decider=None, **changes):
        folder = tmp_path_factory.mktemp("agent")
        for name in ("agent.toml", "catalog.sqlite", "plans.csv", "orders.py"):
            if (source / name).exists():
                shutil.copy(source / name, folder)
        shutil.copytree(source / "documents", folder / "documents")
        settings = load_settings(folder).model_copy(update=changes)
        return Agent(settings, *text_models[:2], decider or text_models[2], lambda: now)

    return make


@pytest.fixture(scope="session")
def demo(make_agent):
    """Shared, for tests that write nothing."""
    return make_agent()


@pytest.fixture(scope="session")
def dial():
    return Caller


@pytest.fixture
def caller(demo):
    return Caller(demo)


@pytest.fixture
def booker(make_agent):
    return Caller(make_agent())
