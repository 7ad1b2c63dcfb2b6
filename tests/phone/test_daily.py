"""Daily's servers are never contacted. Its native client is replaced, or runs where there is no network."""

import asyncio
import json
import os
import subprocess
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from unittest.mock import Mock, create_autospec

import daily
import pytest
from pipecat.transports.daily import transport as pipecat_daily

from evals.serving import ONRECORD
from evals.speakers import spoken
from models.audio import RATE, to_pcm
from onrecord.errors import OnRecordError
from pipeline.daily.call import take_call
from pipeline.daily.room import Room, open_room
from tests.phone.bench import Bench, until
from tests.phone.pbx import free_port

URL = "https://example.invalid/reception"
ROOM = Room(URL, "secret-token", URL)


class FakeRoom:
    """Stands for `CallClient`. Like it, it reports events from another thread."""

    def __init__(self, monkeypatch):
        self.join_error, self.microphones, self.played = None, {}, b""
        self.client = client = create_autospec(daily.CallClient, instance=True)
        client.join.side_effect = lambda *_, completion, **__: completion({}, self.join_error)
        client.leave.side_effect = client.update_subscriptions.side_effect = lambda completion, **_: completion(None)
        client.set_audio_renderer.side_effect = lambda who, hear, **_: self.microphones.update({who: hear})
        natives = {"Daily": Mock(), "CustomAudioSource": lambda *_: self, "CustomAudioTrack": Mock()}
        for name, fake in (natives | {"CallClient": self._create}).items():
            monkeypatch.setattr(pipecat_daily, name, fake)

    def _create(self, event_handler):
        self._events = event_handler
        return self.client

    def write_frames(self, audio, completion):
        self.played += audio
        completion(len(audio) // 2)

    async def report(self, event, *details):
        await until(lambda: self.client.join.called)
        await asyncio.to_thread(getattr(self._events, f"on_{event}"), *details)

    async def speak(self, who, words, done):
        sound = to_pcm(await asyncio.to_thread(spoken, words))
        while not done():
            frame, sound = sound[:640].ljust(640, b"\0"), sound[640:]
            audio = SimpleNamespace(audio_frames=frame, sample_rate=RATE, num_channels=1)
            await asyncio.to_thread(self.microphones[who], who, audio, "microphone")
            await asyncio.sleep(0.02)


@pytest.fixture
def room(monkeypatch):
    return FakeRoom(monkeypatch)


@pytest.fixture
def stop():
    return asyncio.Event()


async def test_only_the_first_participant_is_heard_and_the_call_ends_when_they_leave(lines, room, stop, capsys):
    bench, call = Bench(lines, 0), asyncio.create_task(take_call(lines, ROOM, stop))
    await room.report("participant_joined", {"id": "caller"})
    await room.report("participant_joined", {"id": "bystander"})
    record = await bench.next_call()
    await record.heard(0)
    await room.report("dtmf_event", {"sessionId": "bystander", "tone": "0"})
    await room.report("app_message", {"text": "Yes"}, "bystander")
    await room.report("participant_left", {"id": "bystander"}, "leftCall")
    async with asyncio.timeout(90):
        await room.speak("caller", "What is the rent for Willow Court?", lambda: len(record.exchanges) > 1)
    assert (await record.heard(1)).detail["item"] == "AF101"
    await room.report("participant_left", {"id": "caller"}, "leftCall")
    await call

    assert list(room.microphones) == ["caller"]
    assert room.played.strip(b"\0")
    assert record.call.channel == "daily"
    assert record.call.closed
    assert room.client.join.call_args.args == (URL, "secret-token")
    room.client.leave.assert_called_once()
    assert capsys.readouterr().err == f"Abbott and Finch is waiting for one caller at {URL}\n"


async def test_a_failed_join_gives_its_cause(lines, room, stop):
    room.join_error = "Meeting token expired"
    with pytest.raises(OnRecordError, match=r"Meeting token expired\. Check .* DAILY_TOKEN"):
        await take_call(lines, ROOM, stop)


async def test_being_put_out_of_the_room_is_an_error(lines, room, stop):
    call = asyncio.create_task(take_call(lines, ROOM, stop))
    await room.report("participant_joined", {"id": "caller"})
    await until(lambda: room.played)
    await room.report("call_state_updated", "left")
    with pytest.raises(OnRecordError, match="cut off"):
        await call


async def test_a_caller_who_was_there_first_is_greeted_and_stopping_leaves_the_room(lines, room, stop):
    room.client.join.side_effect = None
    call = asyncio.create_task(take_call(lines, ROOM, stop))
    await room.report("participant_joined", {"id": "caller"})
    room.client.join.call_args.kwargs["completion"]({}, None)
    await until(lambda: room.played)
    stop.set()
    await call
    room.client.leave.assert_called_once()


async def test_a_join_that_hangs_can_be_stopped(lines, room, stop):
    room.client.join.side_effect = None
    call = asyncio.create_task(take_call(lines, ROOM, stop))
    await until(lambda: room.client.join.called)
    stop.set()
    await call
    room.client.release.assert_called_once()


async def test_an_empty_room_is_left(lines, room, stop, monkeypatch):
    monkeypatch.setattr(lines, "carry", partial(lines.carry, longest_idle=0.1))
    with pytest.raises(OnRecordError, match="Nobody joined"):
        await take_call(lines, ROOM, stop)
    room.client.leave.assert_called_once()


@pytest.fixture
def api(monkeypatch):
    """The requests that a local stand-in for the REST API has accepted."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, reply = 401, {"error": "authentication-error"}
            if self.headers["Authorization"] == "Bearer the-key":
                requests.append((self.path, body))
                created = {"id": "1", "name": "reception", "api_created": True, "created_at": "", "config": {}}
                status, reply = 200, created | {"privacy": "private", "url": URL, "token": f"token{len(requests)}"}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("DAILY_API_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "*")
        for name in ("DAILY_TOKEN", "DAILY_API_KEY"):
            monkeypatch.delenv(name, raising=False)
        yield requests
        server.shutdown()


def test_a_new_room_is_private_holds_two_and_expires(office, api, monkeypatch):
    monkeypatch.setenv("DAILY_API_KEY", "the-key")
    assert open_room(office, "new") == Room(URL, "token3", f"{URL}?t=token2")
    (_, created), *tokens = api
    assert (created["privacy"], created["properties"]["max_participants"]) == ("private", 2)
    assert created["properties"]["exp"]
    assert [(path, body["properties"]["room_name"], body["properties"]["is_owner"]) for path, body in tokens] == [
        ("/meeting-tokens", "reception", False)
    ] * 2


def test_a_room_is_joined_with_the_token_else_with_one_made_from_the_key(office, api, monkeypatch):
    assert open_room(office, URL).token is None
    monkeypatch.setenv("DAILY_API_KEY", "the-key")
    assert open_room(office, f"{URL}/") == Room(URL, "token1", URL)
    monkeypatch.setenv("DAILY_TOKEN", "mine")
    assert open_room(office, URL).token == "mine"
    assert len(api) == 1


@pytest.mark.parametrize(
    ("wanted", "key", "cause"),
    [
        ("new", "", "Set DAILY_API_KEY"),
        ("new", "a-secret", "authentication-error.* Check DAILY_API_KEY"),
        ("reception", "", "a room's address"),
        ("http://example.invalid/reception", "", "a room's address"),
        (f"{URL}?t=a-secret", "", "belongs in DAILY_TOKEN"),
    ],
)
def test_a_room_that_cannot_be_had_gives_the_cause_and_no_secret(office, api, monkeypatch, wanted, key, cause):
    monkeypatch.setenv("DAILY_API_KEY", key)
    with pytest.raises(OnRecordError, match=cause) as raised:
        open_room(office, wanted)
    assert "a-secret" not in str(raised.value)


def test_an_api_that_cannot_be_reached_is_named(office, api, monkeypatch):
    monkeypatch.setenv("DAILY_API_KEY", "the-key")
    monkeypatch.setenv("DAILY_API_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(OnRecordError, match="could not be reached"):
        open_room(office, "new")


def test_the_command_with_the_real_client_and_no_network_exits_with_the_cause(isolated):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DAILY_")}
    command = [*isolated, *ONRECORD, "serve", "--daily", URL]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment)
    assert done.returncode == 1
    assert URL in done.stderr.splitlines()[-1]
    assert "Check the room's address" in done.stderr
    assert "Traceback" not in done.stderr
