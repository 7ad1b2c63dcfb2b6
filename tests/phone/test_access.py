"""Who gets a line, and what they must send first."""

import json
from base64 import b64encode

import pytest
from fastapi import FastAPI, WebSocketDisconnect
from fastapi.testclient import TestClient

from onrecord.errors import OnRecordError
from pipeline.lines import Lines
from pipeline.phone import phone_router
from tests.phone.bench import PASSWORD

START = {"event": "MEDIA_START", "format": "slin16"}


class BriefLines(Lines):
    """Notes who called, and hangs up."""

    def __init__(self, settings):
        super().__init__(settings, capacity=1)
        self.callers = []

    async def answer(self, transport, hung_up, channel, page=False, caller=None, operator=None):
        self.callers.append(caller)


@pytest.fixture
def lines(office):
    return BriefLines(office)


@pytest.fixture
def client(lines, monkeypatch):
    def build(password="", exposed=False):
        monkeypatch.setenv("ONRECORD_PHONE_PASSWORD", password)
        app = FastAPI()
        app.include_router(phone_router(lines, exposed))
        return TestClient(app)

    return build


def basic(password):
    return {"Authorization": "Basic " + b64encode(f"asterisk:{password}".encode()).decode()}


def gets_a_line(client, headers=(), first=START):
    try:
        with client.websocket_connect("/phone", ["media"], headers=dict(headers)) as socket:
            assert socket.accepted_subprotocol == "media"
            socket.send_text(json.dumps(first) if isinstance(first, dict) else first)
            return socket.receive_json() == {"command": "HANGUP"}
    except WebSocketDisconnect:
        return False


@pytest.mark.parametrize(
    ("password", "exposed", "headers", "admitted"),
    [
        ("", False, {}, True),
        ("", False, {"Origin": "http://testserver"}, False),
        ("", False, {"Origin": "null"}, False),
        ("", False, {"X-Forwarded-For": "192.0.2.1"}, False),
        ("", True, {}, False),
        ("", True, basic(""), False),
        (PASSWORD, True, basic(PASSWORD), True),
        (PASSWORD, True, basic(PASSWORD) | {"X-Forwarded-For": "192.0.2.1"}, True),
        (PASSWORD, True, basic(PASSWORD) | {"Origin": "http://testserver"}, False),
        (PASSWORD, True, basic(PASSWORD[:-1]), False),
        (PASSWORD, True, basic("é" * 20), False),
        (PASSWORD, True, {"Authorization": "Basic ?a"}, False),
        (PASSWORD, False, {}, False),
    ],
)
def test_who_is_admitted(client, lines, password, exposed, headers, admitted):
    client = client(password, exposed)
    assert client.post("/phone/calls", headers=headers).status_code == (200 if admitted else 401)
    for question in ("next", "answered", "left"):
        assert client.post(f"/phone/calls/x/{question}", headers=headers).status_code == (404 if admitted else 401)
    assert gets_a_line(client, headers) == admitted
    assert len(lines.callers) == admitted


def test_a_password_that_could_be_guessed_is_refused(client):
    with pytest.raises(OnRecordError, match="ONRECORD_PHONE_PASSWORD needs at least 16"):
        client("CHANGE-ME")


@pytest.mark.parametrize("first", ["MEDIA_START format:slin16", START | {"format": "ulaw"}, {"event": "DTMF_END"}])
def test_the_log_names_the_dial_options_that_were_left_out(client, caplog, first):
    assert not gets_a_line(client(), first=first)
    assert "c(slin16)f(json)" in caplog.text


def test_a_full_server_refuses_the_offer_and_the_socket(client, lines):
    lines.capacity = 0
    assert client().post("/phone/calls").status_code == 503
    assert not gets_a_line(client())


def test_a_call_that_comes_back_to_a_restarted_server_is_not_greeted_afresh(client):
    variables = {"ONRECORD_CALL": "forgotten", "ONRECORD_RESULT": "NOANSWER"}
    assert not gets_a_line(client(), first=START | {"channel_variables": variables})
