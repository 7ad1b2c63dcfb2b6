import json
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from onrecord.config import load_settings
from onrecord.errors import OnRecordError
from onrecord.store.journal import Journal
from onrecord.writes import Request

EXAMPLE = Path(__file__).parents[2] / "examples" / "subscriptions"
REFUND = Request("refund", {"order": "07731", "amount": 20})


def declared(**more):
    slots = {
        "order": {"type": "digits", "ask": "Which?"},
        "amount": {"type": "money", "ask": "How much?", "limit": 100},
    }
    return {"refund": {"examples": ["refund"], "slots": slots, "done": "{amount} is refunded."} | more}


class Shop(BaseHTTPRequestHandler):
    def do_POST(self):
        shop = self.server
        shop.received.append((self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        with suppress(ConnectionError):
            self.send_response(shop.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            # A slow shop keeps the connection busy, which defeats a timeout that only counts silence.
            while not shop.ready.wait(0.02):
                self.wfile.write(b" ")
            self.wfile.write(shop.body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def shop():
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        server.received, server.status, server.body, server.ready = [], 200, '{"amount": 20}', threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/refund"
        server.ready.set()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.ready.set()
        server.shutdown()


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert condition()


def test_a_request_carries_its_key_and_token_and_is_sent_once(new_office, shop, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made-up")
    office = new_office(transactions=declared(url=shop.url, token_env="SHOP_TOKEN"))
    assert office.run(REFUND, "key").result == office.run(REFUND, "key").result == {"amount": 20}
    ((headers, body),) = shop.received
    assert (headers["Idempotency-Key"], headers["Authorization"], body) == ("key", "Bearer made-up", REFUND.values)
    assert not Journal(office.engine).unsettled()


@pytest.mark.parametrize(
    ("status", "body", "outcome"),
    [
        (404, "", "failed"),
        (200, '{"error": "too late", "amount": 20}', "failed"),
        (200, '{"ok": true}', "unknown"),
        (200, '{"amount": null}', "unknown"),
        (200, '{"amount": NaN}', "unknown"),
        (200, '{"amount": false}', "unknown"),
        (200, "[20]", "unknown"),
        (200, "<html>", "unknown"),
        pytest.param(200, '{"amount": 20}' + " " * 100_000, "unknown", id="huge"),
        (202, '{"amount": 20}', "unknown"),
        (307, '{"amount": 20}', "unknown"),
        (409, '{"amount": 20}', "unknown"),
        (500, '{"amount": 20}', "unknown"),
    ],
)
def test_only_a_complete_result_is_success(new_office, shop, status, body, outcome):
    shop.status, shop.body = status, body
    assert new_office(transactions=declared(url=shop.url)).run(REFUND).status == outcome
    assert len(shop.received) == 1


def test_a_server_that_is_down_was_not_written_to(new_office):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        office = new_office(transactions=declared(url=f"http://127.0.0.1:{not_listening.getsockname()[1]}/"))
        assert office.run(REFUND).status == "failed"


def test_a_timeout_is_not_retried_and_its_late_answer_settles_it(new_office, shop):
    shop.ready.clear()
    office = new_office(transactions=declared(url=shop.url, timeout_seconds=1))
    assert office.run(REFUND, "first").status == "unknown"
    assert office.run(REFUND, "first").status == "unknown"
    assert office.run(REFUND, call="rings-again").status == "unknown"
    assert office.run(Request("refund", {"order": "07731", "amount": 19})).status == "unknown"
    shop.ready.set()
    wait_until(lambda: [write.status for write in Journal(office.engine).unsettled()] == ["done"])
    assert office.run(REFUND, call="rings-later").result == {"amount": 20}
    assert len(shop.received) == 1
    assert not Journal(office.engine).unsettled()


def test_an_unknown_outcome_blocks_only_that_request_until_the_owner_settles_it(new_office, shop):
    shop.status = 503
    office = new_office(transactions=declared(url=shop.url))
    assert office.run(REFUND, "first").status == "unknown"
    shop.status = 200
    assert office.run(Request("refund", {"order": "48213", "amount": 20}), call="other").status == "done"
    assert office.run(REFUND, call="again").status == "unknown"
    assert Journal(office.engine).settle("first")
    assert office.run(REFUND, call="again").status == "done"


def test_limits_and_tiers_hold_at_the_write(new_office, shop):
    office = new_office(transactions=declared(url=shop.url))
    for values in ({"order": "1", "amount": 100.01}, {"order": "1", "amount": -5}, {"order": "1"}):
        assert office.run(Request("refund", values)).status == "failed"
    assert new_office(transactions=declared(url=shop.url, tier="person")).run(REFUND).status == "failed"
    assert shop.received == []


@pytest.mark.parametrize("body", ["raise RuntimeError(values)", "__import__('time').sleep(3)"])
def test_a_function_that_raises_or_hangs_is_unknown(new_office, tmp_path, caplog, body):
    (tmp_path / "shop.py").write_text(f"def refund(values, key):\n    {body}\n    return values\n")
    office = new_office(folder=tmp_path, transactions=declared(python="shop:refund", timeout_seconds=0.2))
    assert office.run(REFUND).status == "unknown"
    assert "07731" not in caplog.text


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"python": "nowhere:refund"}, "cannot load"),
        ({"url": "https://shop.invalid/", "done": "Done."}, "any answer would count as success"),
        ({"url": "http://shop.invalid/", "token_env": "SHOP_TOKEN"}, "unencrypted"),
        ({"url": "https://shop.invalid/", "token_env": "SHOP_TOKEN"}, "Set the variable SHOP_TOKEN"),
    ],
)
def test_a_mistaken_declaration_stops_the_start(new_office, mistake, message):
    with pytest.raises(OnRecordError, match=message):
        new_office(transactions=declared(**mistake))


def test_the_example_cancels_and_refunds_its_orders(new_office, tmp_path, monkeypatch):
    monkeypatch.setenv("ONRECORD_DATA", str(tmp_path))
    office = new_office(folder=EXAMPLE, data=str(tmp_path / "calls"), transactions=load_settings(EXAMPLE).transactions)
    cancel = Request("cancel_order", {"order_number": "07731"})
    assert office.run(cancel).result == {"order_number": "07731"}
    assert office.run(cancel).status == "failed"
    refund = Request("refund", {"order_number": "51877", "amount": 49.95})
    assert office.run(refund).result == refund.values
    assert office.run(refund).status == "failed", "more than is left"
