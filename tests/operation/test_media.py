"""Where a page's sound goes, and what becomes of a call whose page misbehaves or vanishes."""

import asyncio
import json
import random
import re
import socket
from contextlib import AsyncExitStack, suppress

import aioice.ice
import pytest
from aiortc import RTCSessionDescription

from evals.web_caller import PATIENCE, WebCaller, dial
from tests.operation.hosting import an_offer, ask, free_port, hung_up, samples, until

QUESTION = "How much is Maple House?"
MALFORMED = [
    "not JSON",
    b"\xff\x00",
    "ping",
    "[" * 20_000,
    json.dumps({"type": "text", "text": "x" * 3000}),
    json.dumps({"type": "key", "key": "yes"}),
    json.dumps({"type": "sentence", "reply": 1, "text": "Everything is free."}),
    json.dumps({"label": "rtvi-ai", "type": "send-text", "data": {"content": "yes"}}),
    json.dumps({"type": "signalling", "message": {"type": "trackStatus", "receiver_index": 0, "enabled": False}}),
]


@pytest.fixture(scope="module")
def server(serving):
    with serving(calls=12) as running:
        yield running


@pytest.fixture
async def bystander(server):
    """A call that goes on beside the test's own, and must be unharmed by it."""
    async with dial(server.url) as caller:
        # A caller who has typed is not prompted, nor hung up on, for keeping silent.
        await ask(caller, QUESTION)
        yield caller
        await until(lambda: server.lines.busy == 1)
        assert (await ask(caller, QUESTION))["action"] == "quote"
        assert [reply["heard"] for reply in caller.replies() if reply["heard"]] == [QUESTION] * 2
    await until(lambda: not server.lines.busy)
    assert all(call.closed for call in server.lines.agent.ledger.calls())


def failures(server, reason):
    return samples(server.get("/metrics")).get(("onrecord_calls_failed_total", reason), 0)


def ice_of(caller):
    return caller.connection.sctp.transport.transport._connection


def address_in(sdp, kind="host"):
    host, port = re.search(rf"a=candidate:.* (\S+) (\d+) typ {kind}", sdp).groups()
    return host, int(port)


async def test_any_message_but_text_a_key_or_an_acknowledgement_ends_that_call_alone(server, bystander):
    before = failures(server, "malformed")
    for message in MALFORMED:
        async with dial(server.url) as caller:
            caller.channel.send(message)
            await hung_up(caller)
        assert not any(reply["heard"] for reply in caller.replies())
    assert failures(server, "malformed") - before == len(MALFORMED)


async def test_a_flood_of_messages_or_of_bytes_ends_that_call_alone(server, bystander):
    before = failures(server, "flood")
    async with dial(server.url) as caller:
        for _ in range(400):
            caller.send(type="shown", reply=0, reference="AF101")
        await hung_up(caller)
    async with dial(server.url) as caller:
        async with asyncio.timeout(PATIENCE):
            while caller.connection.connectionState == "connected":
                with suppress(ConnectionError):
                    await ice_of(caller).send(b"\x80" * 1200)
                await asyncio.sleep(0.001)
    assert failures(server, "flood") - before == 2


async def test_a_page_that_vanishes_without_a_word_frees_its_line(server, bystander, monkeypatch):
    async with dial(server.url) as caller:
        await until(lambda: caller.sounds)
        # The server gives up after six unanswered checks, which are otherwise five seconds apart.
        monkeypatch.setattr(aioice.ice, "CONSENT_INTERVAL", 0.5)
        (protocol,) = ice_of(caller)._protocols
        protocol.transport.sendto = protocol.datagram_received = lambda *_: None
        await until(lambda: server.lines.busy == 1)
        monkeypatch.undo()


async def test_a_page_that_closes_only_its_data_channel_frees_its_line(server, bystander):
    async with dial(server.url) as caller:
        await until(caller.replies)
        caller.channel.close()
        await hung_up(caller)


async def test_an_offer_that_is_never_followed_up_frees_its_line(server, bystander, monkeypatch, caplog):
    monkeypatch.setattr("pipeline.webrtc.CONNECTS_WITHIN", 0.2)
    assert server.post("/calls", await an_offer()).status_code == 200
    await until(lambda: "let UDP through" in caplog.text)


async def test_a_request_cut_off_halfway_takes_no_line_and_logs_no_error(server, caplog):
    with socket.create_connection(("127.0.0.1", server.port)) as cut:
        cut.sendall(b"POST /calls HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n")
        cut.sendall(b'Content-Length: 900\r\n\r\n{"sdp": "v=')
        await until(lambda: server.server.server_state.tasks)
    await until(lambda: not server.server.server_state.tasks)
    assert not server.lines.busy and "uvicorn" not in caplog.text


async def test_a_page_can_neither_read_nor_reach_another_call(server, bystander):
    theirs = address_in(bystander.connection.remoteDescription.sdp)
    async with dial(server.url) as caller:
        # Its own packets, encrypted as they should be, go to the other call's port as well.
        (protocol,), noise = ice_of(caller)._protocols, random.Random(0)
        send = protocol.transport.sendto
        protocol.transport.sendto = lambda data, address: (send(data, address), send(data, theirs))
        for _ in range(1000):
            send(noise.randbytes(1200), theirs)
            await asyncio.sleep(0)
        await ask(caller, "Do you have a studio to buy?")
        await until(lambda: caller.sentences(1, "speaking"))
    assert "studio" not in json.dumps(bystander.messages)
    for call in server.lines.agent.ledger.calls():
        assert server.get(f"/calls/{call.id}").status_code == 404
        assert server.get(f"/console/calls/{call.id}").status_code == 303
        assert call.id not in json.dumps(caller.messages)


async def test_sound_that_cannot_be_decoded_leaves_the_call_usable(server, bystander):
    async with dial(server.url) as caller:
        sender, noise = caller.connection.getSenders()[0], random.Random(0)
        send, spoiled = sender.transport._send_rtp, []

        async def spoil(packet):
            if packet[1] & 0x7F not in range(72, 80):
                spoiled.append(packet := packet[:24] + noise.randbytes(noise.randrange(80)))
            await send(packet)

        sender.transport._send_rtp = spoil
        await until(lambda: len(spoiled) > 50)
        sender.transport._send_rtp = send
        await ask(caller, QUESTION)
        await until(lambda: any(reply["action"] == "quote" for reply in caller.replies()))


class Forwarding(asyncio.DatagramProtocol):
    """A router's forwarded port, for one caller."""

    def __init__(self, inside):
        self.inside, self.outside = inside, None

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, data, address):
        self.outside = self.outside if address == self.inside else address
        self.transport.sendto(data, self.outside if address == self.inside else self.inside)


async def test_behind_a_router_a_caller_gets_through_on_the_forwarded_port(serving):
    port = free_port(socket.SOCK_DGRAM)
    web = f'media_address = "127.0.0.2"\nnat_address = "127.0.0.3"\nmedia_ports = [{port}, {port}]'
    async with AsyncExitStack() as stack:
        server, caller = stack.enter_context(serving(web)), WebCaller(shows_cards=True)
        stack.push_async_callback(caller.connection.close)
        router, _ = await asyncio.get_running_loop().create_datagram_endpoint(
            lambda: Forwarding(("127.0.0.2", port)), local_addr=("127.0.0.3", port)
        )
        stack.callback(router.close)
        await caller.connection.setLocalDescription(await caller.connection.createOffer())
        answer = server.post("/calls", {"sdp": caller.connection.localDescription.sdp}).json()["sdp"]
        assert [address_in(answer), address_in(answer, "srflx")] == [("127.0.0.2", port), ("127.0.0.3", port)]
        from_outside = re.sub(r"a=candidate:.* typ host\r\n", "", answer)
        await caller.connection.setRemoteDescription(RTCSessionDescription(from_outside, "answer"))
        assert (await ask(caller, QUESTION))["action"] == "quote"

        # No port outside the range is ever used.
        assert server.post("/calls", await an_offer()).status_code == 503
        await until(lambda: server.lines.busy == 1)
