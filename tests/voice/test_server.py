import asyncio
import signal
import socket
import subprocess

import httpx
import psutil
import pytest

from evals.bench.timed_calls import Line, Script, call_onrecord
from evals.serving import ONRECORD, running_server
from evals.speakers import spoken
from evals.web_caller import WebCaller, dial
from onrecord.store.database import open_store
from onrecord.store.ledger import Ledger
from pipeline.webrtc import without_candidates


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        yield client


def ledger_of(server, demo):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONRECORD_DATA", str(server.data))
        return Ledger(open_store(demo))


async def all_lines_free(server):
    async with asyncio.timeout(60):
        while any(held.type == socket.SOCK_DGRAM for held in server.process.net_connections()):
            await asyncio.sleep(0.1)
    await asyncio.sleep(0.3)


async def test_a_call_uses_no_address_but_the_one_given_and_logs_no_words(server):
    async with dial(server.url) as caller:
        await caller.until(lambda: caller.sounds)
        caller.microphone.play(spoken("How much is the rent for Maple House?"))
        await caller.until(lambda: caller.sentences(1, "speaking"))
        sockets = server.process.net_connections()
    assert caller.sentences(1, "speaking")[0]["source"].startswith("catalog:AF106")
    assert {held.type for held in sockets} == {socket.SOCK_STREAM, socket.SOCK_DGRAM}
    assert {address.ip for held in sockets for address in (held.laddr, held.raddr) if address} == {"127.0.0.1"}
    assert "maple" not in server.log.read_text().lower()


def test_addresses_that_a_page_names_are_never_tried():
    offer = "v=0\r\na=candidate:1 1 udp 1 printer.local 9 typ host\na=end-of-candidates\r\na=mid:0\r\n"
    assert without_candidates(offer) == "v=0\r\na=mid:0\r\n"


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "other.example", "Origin": "http://other.example"},
    ],
)
def test_another_sites_page_cannot_start_a_call(client, headers):
    assert client.post("/calls", json={"sdp": ""}, headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"data": {"sdp": "v=0"}}, 415),
        ({"json": ["sdp"]}, 400),
        ({"json": {"sdp": "hello"}}, 400),
        ({"json": {"sdp": "m=audio\r\nm=application"}}, 400),
        ({"json": {"sdp": "x" * 100_000}}, 413),
    ],
)
async def test_a_bad_offer_is_refused_and_keeps_no_line(server, client, request_, status):
    await all_lines_free(server)
    assert [client.post("/calls", **request_).status_code for _ in range(4)] == [status] * 4


def test_nothing_is_served_but_the_page(client):
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]
    assert {client.get(path).status_code for path in ("/docs", "/redoc", "/openapi.json", "/%2e%2e/server.py")} == {404}


async def test_past_its_capacity_the_server_turns_a_call_away_until_a_line_is_free(server):
    await all_lines_free(server)
    async with dial(server.url), dial(server.url):
        with pytest.raises(httpx.HTTPStatusError, match="503"):
            async with dial(server.url):
                pass
    await all_lines_free(server)
    async with dial(server.url) as caller:
        await caller.until(lambda: caller.sounds)


async def test_finished_calls_leave_no_threads_behind(server):
    async def threads_after(calls):
        for _ in range(calls):
            await all_lines_free(server)
            async with dial(server.url) as caller:
                await caller.until(lambda: caller.sounds)
        await all_lines_free(server)
        return server.process.num_threads()

    before = await threads_after(1)
    # Each call that lingered would hold four, and the shared pools may still add one or two.
    assert await threads_after(4) < before + 10


async def test_the_benchmark_counts_the_wait_for_the_turn_to_end_and_not_the_greeting(server):
    await all_lines_free(server)
    (timed,) = await call_onrecord(server.url, Script([Line("quote", spoken("How much is Maple House?"))], {}))
    assert "Maple House" in timed.heard and not timed.cut_off
    assert timed.answer_ms > timed.stages["silence_ms"] / 2 > 100


async def test_an_offer_without_opus_is_refused(server, client):
    await all_lines_free(server)
    connection = WebCaller(shows_cards=False).connection
    offer = (await connection.createOffer()).sdp
    await connection.close()
    assert client.post("/calls", json={"sdp": offer.replace("opus/48000/2", "G722/8000")}).status_code == 400


async def test_the_screen_is_mentioned_only_once_the_page_has_shown_the_cards(server, demo):
    async def search(question, shows_cards):
        async with dial(server.url, shows_cards) as caller:
            await caller.until(caller.replies)
            caller.send(type="text", text=question)
            return any("screen" in sentence["text"] for sentence in await caller.hear_out(1))

    await all_lines_free(server)
    shown, unshown = "Do you have a studio to buy?", "Is there a studio to buy?"
    assert await asyncio.gather(search(shown, True), search(unshown, False)) == [True, False]

    ledger = ledger_of(server, demo)
    calls = {call.first_words: call.id for call in ledger.calls(2)}
    for question, playback, notes in ((shown, "heard", []), (unshown, "unplayed", ["cards_not_shown"])):
        call = calls[question]
        assert [said.playback for said in ledger.exchanges(call)[1].sentences if "screen" in said.text] == [playback]
        assert [event.event for event in ledger.events(call) if event.event != "aside"] == notes
        assert server.log.read_text().count(f"Call {call}: the page did not show") == len(notes)


def test_a_port_in_use_is_one_clear_message(server):
    port = server.url.rpartition(":")[2]
    result = subprocess.run([*ONRECORD, "serve", "--port", port], capture_output=True, text=True, timeout=120)
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and "--port" in result.stderr


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux answers on all of 127.0.0.0/8")
async def test_media_follows_the_host_and_stopping_closes_the_call_in_progress(demo):
    with running_server([*ONRECORD, "serve", "--agent", str(demo.folder), "--host", "127.0.0.2"]) as server:
        async with dial(server.url) as caller:
            await caller.until(lambda: caller.sounds)
            assert {held.laddr.ip for held in server.process.net_connections()} == {"127.0.0.2"}
            server.process.send_signal(signal.SIGINT)
            await caller.until(lambda: caller.connection.connectionState == "closed")
        assert await asyncio.to_thread(server.process.wait, 60) == 0
        ledger = ledger_of(server, demo)
        (call,) = ledger.calls()
        assert call.closed and "cut" in [sentence.playback for sentence in ledger.exchanges(call.id)[0].sentences]
        assert len(server.log.read_text().splitlines()) == 1
