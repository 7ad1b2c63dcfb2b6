import re
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
import uvicorn

from models.decider import load_decider
from models.embedder import load_embedder
from models.reranker import load_reranker
from onrecord.agent import Agent
from onrecord.call import Call
from onrecord.config import load_settings
from onrecord.store.logins import Logins
from pipeline.listening import listen, url_of
from pipeline.server import create_app
from pipeline.switchboard import Switchboard

DEMO = Path(__file__).parents[2]


@dataclass
class Business:
    """A copy of the demo agency, with its server."""

    agent: Agent
    url: str
    password = "plum tractor violin"

    def call(self, *turns, caller=None):
        """Each reply is heard to its end."""
        call = Call(self.agent, "phone" if caller else "web", caller=caller)
        for turn in (None, *turns):
            reply = call.greet() if turn is None else call.respond(turn)
            for index in range(len(reply.sentences)):
                call.played(reply.number, index, "heard")
        call.close()
        return call.id, reply

    def ask(self, question, check_back):
        """What the caller hears in the end, having given this answer to any check-back."""
        call = Call(self.agent, "web")
        call.greet()
        reply = call.respond(question)
        reply = call.respond(check_back) if reply.asking == "topic" else reply
        return " ".join(sentence.text for sentence in reply.sentences)

    def book(self, name="Priya Natarajan", phone="07700 900456"):
        """Takes the first free time. Returns the call and the booking's code."""
        now, diary = self.agent.now(), self.agent.diary
        days = (now.date().fromordinal(now.toordinal() + ahead) for ahead in range(2, 12))
        start = next(start for day in days for start in diary.free("visit", "AF106", day, now))
        when = f"On {start:%B} {start.day} at {start.hour % 12 or 12}:{start:%M %p}."
        call, reply = self.call(
            "I would like to book a visit to Maple House.", when, f"My name is {name}.", phone, "Yes."
        )
        return call, reply.committed["code"]

    def client(self):
        return httpx.Client(base_url=f"{self.url}/console", trust_env=False, timeout=60)

    def owner(self):
        """A client that is signed in, and whose `submit` posts a form."""
        client = self.client()
        page = client.post("/login", data={"password": self.password}, follow_redirects=True)
        client.csrf = re.search(r'name="csrf" value="(\w+)"', page.text)[1]
        client.submit = lambda path, **form: client.post(path, data={"csrf": client.csrf, **form})
        return client


@pytest.fixture(scope="session")
def text_models():
    models = load_settings(DEMO).models
    return load_embedder(models), load_reranker(models), load_decider(models, "en")


@pytest.fixture(scope="session")
def new_business(tmp_path_factory, text_models):
    servers = []

    def new(*, password=True, edit=lambda text: text):
        folder = tmp_path_factory.mktemp("agency")
        shutil.copytree(DEMO / "documents", folder / "documents")
        shutil.copy(DEMO / "catalog.sqlite", folder)
        (folder / "agent.toml").write_text(edit((DEMO / "agent.toml").read_text()))
        agent, listener = Agent(load_settings(folder), *text_models), listen("127.0.0.1", 0)
        if password:
            Logins(agent.store).set_password(Business.password)
        # The console needs neither ears nor a voice.
        switchboard = Switchboard.__new__(Switchboard)
        switchboard.agent, switchboard.settings = agent, agent.settings
        config = uvicorn.Config(
            create_app(switchboard, "127.0.0.1"), lifespan="off", ws="none", log_config=None, proxy_headers=False
        )
        servers.append(server := uvicorn.Server(config))
        threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
        return Business(agent, url_of(listener))

    yield new
    for server in servers:
        server.should_exit = True


@pytest.fixture(scope="module")
def business(new_business):
    return new_business()


@pytest.fixture(scope="module")
def owner(business):
    return business.owner()


@pytest.fixture(scope="session")
def terminal():
    import typer
    from typer.testing import CliRunner

    from pipeline.commands.calls import calls_command

    app = typer.Typer()
    app.command()(calls_command)

    def run(business, *arguments, **more):
        return CliRunner().invoke(app, ["--agent", str(business.agent.settings.folder), *map(str, arguments)], **more)

    return run
