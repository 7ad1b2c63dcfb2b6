"""Servers for these tests, and what is asked of them."""

import asyncio
import shutil
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from evals.web_caller import PATIENCE, WebCaller
from onrecord.config import parse_settings
from pipeline.listening import listen, url_of
from pipeline.server import create_server
from pipeline.switchboard import Switchboard

DEMO = Path(__file__).parents[2]
PUBLIC = 'url = "https://call.example.test"\nmedia_address = "127.0.0.1"\n'


@dataclass
class Hosted:
    url: str
    lines: Switchboard
    server: object

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])

    def get(self, path, **headers):
        return httpx.get(self.url + path, headers=headers, trust_env=False, timeout=PATIENCE)

    def post(self, path, body, **headers):
        return httpx.post(self.url + path, json=body, headers=headers, trust_env=False, timeout=PATIENCE)


@contextmanager
def hosted(lines, host):
    """It listens on loopback, whatever `host` it is told that it has."""
    server = create_server(lines, host)
    with listen("127.0.0.1", 0) as listener:
        running = Hosted(url_of(listener, server.config.is_ssl), lines, server)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield running
        finally:
            server.should_exit = True
            thread.join(PATIENCE)
    assert not thread.is_alive()


def with_web(web, folder=DEMO):
    return parse_settings(f'name = "Shop"\n[documents]\n[web]\n{web}', folder)


def copy_of_demo(folder, more=""):
    shutil.copytree(DEMO / "documents", folder / "documents")
    shutil.copy(DEMO / "catalog.sqlite", folder)
    (folder / "agent.toml").write_text(f"{(DEMO / 'agent.toml').read_text()}\n{more}")
    return folder


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def samples(response):
    """By name and label values."""
    families = text_string_to_metric_families(response.raise_for_status().text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.05)


async def an_offer():
    caller = WebCaller(shows_cards=True)
    await caller.connection.setLocalDescription(await caller.connection.createOffer())
    await caller.connection.close()
    return {"sdp": caller.connection.localDescription.sdp}


async def ask(caller, text):
    """Types it, and returns the reply."""
    await until(caller.replies)
    before = len(caller.replies())
    caller.send(type="text", text=text)

    def answers():
        return [reply for reply in caller.replies()[before:] if reply["heard"] == text]

    await until(answers)
    return answers()[0]


def hung_up(caller):
    return until(lambda: caller.connection.connectionState == "closed")
