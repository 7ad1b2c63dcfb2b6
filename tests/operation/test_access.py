"""Who gets through to what, on localhost and beyond it."""

import http.client

import pytest
from starlette.requests import HTTPConnection
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from evals.web_caller import dial
from onrecord.store.logins import Logins
from pipeline.addresses import client_of
from tests.operation.hosting import PUBLIC, an_offer, hung_up, until

TOKEN = "0123456789abcdef0123"
BAD_OFFER = {"sdp": "v=0"}
EXPOSED = pytest.mark.parametrize("how", [{"host": "0.0.0.0"}, {"web": PUBLIC}], ids=["network", "proxy"])


def opens_phone_socket(server, **headers):
    try:
        with connect(f"ws://127.0.0.1:{server.port}/phone", additional_headers=headers, proxy=None, open_timeout=60):
            return True
    except InvalidStatus:
        return False


def test_on_localhost_nothing_is_limited_and_only_the_console_needs_a_password(serving):
    with serving("calls_per_hour = 1") as server:
        assert {server.post("/calls", BAD_OFFER).status_code for _ in range(3)} == {400}
        assert [server.get(path).status_code for path in ("/metrics", "/console/calls")] == [200, 303]
        assert opens_phone_socket(server)
        assert not opens_phone_socket(server, Origin="http://other.example.test")
        assert server.get("/metrics", Host="other.example.test").status_code == 403


@EXPOSED
def test_beyond_localhost_all_but_the_page_and_health_are_shut_until_given_credentials(serving, how, monkeypatch):
    with serving(**how) as server:
        assert {server.get(path).status_code for path in ("/", "/health/live", "/health/ready")} == {200}
        assert {server.get("/metrics", Authorization=given).status_code for given in ("", "Bearer")} == {401}
        assert server.get("/console/calls").status_code == 303
        assert server.post("/phone/calls", {}).status_code == 401 and not opens_phone_socket(server)
        monkeypatch.setenv("ONRECORD_METRICS_TOKEN", TOKEN)
        assert server.get("/metrics", Authorization=f"Bearer {TOKEN[:-1]}").status_code == 401
        assert server.get("/metrics", Authorization=f"Bearer {TOKEN}", Host="agent-box:7860").status_code == 200


def test_a_proxy_that_the_server_was_not_told_of_gets_nothing(serving):
    with serving() as server:
        for header in ("X-Forwarded-For", "Forwarded", "X-Real-IP"):
            refusal = server.get("/metrics", **{header: "192.0.2.7"})
            assert refusal.status_code == 403 and "`url` under [web]" in refusal.text
        assert not opens_phone_socket(server, Via="1.1 proxy")
        plain_nginx = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        plain_nginx._http_vsn_str = "HTTP/1.0"
        plain_nginx.request("GET", "/metrics")
        assert plain_nginx.getresponse().status == 403


def test_a_call_starts_only_from_the_servers_own_page(serving):
    with serving(PUBLIC + 'embed = ["https://www.example.test"]') as server:

        def status(origin, host="call.example.test"):
            return server.post("/calls", BAD_OFFER, Origin=origin, Host=host).status_code

        assert status("https://call.example.test") == status("https://call.example.test", "127.0.0.1") == 400
        assert status("https://www.example.test") == status("null") == 403
        assert status("https://other.example.test", "other.example.test") == 403
        assert "does not go by that name" in server.get("/", Host="other.example.test", Accept="text/html").text


@pytest.mark.parametrize(("proxies", "others"), [("127.0.0.0/8", 400), ("192.0.2.1", 429)])
def test_calls_are_limited_by_address_which_only_a_listed_proxy_may_name(serving, proxies, others):
    with serving(PUBLIC + f'calls_per_hour = 2\ncalls_at_once = 9\nproxies = ["{proxies}"]', calls=9) as server:

        def call(forwarded):
            return server.post("/calls", BAD_OFFER, **{"X-Forwarded-For": forwarded})

        assert [call("192.0.2.7").status_code for _ in range(3)] == [400, 400, 429]
        # The proxy adds the real address after whatever the client wrote.
        refusal = call("192.0.2.8, 192.0.2.7")
        assert refusal.status_code == 429 and 0 < int(refusal.headers["retry-after"]) <= 3600
        assert call("192.0.2.8").status_code == others


def test_one_ipv6_network_is_one_client():
    def client(address):
        return client_of(HTTPConnection({"type": "http", "client": (address, 1)}))

    assert client("2001:db8::1") == client("2001:db8::ffff:2") != client("2001:db8:0:1::1")
    assert client("::ffff:192.0.2.7") == client("192.0.2.7") != client("::ffff:192.0.2.8")


async def test_one_address_cannot_hold_every_line(serving):
    with serving(PUBLIC + "calls_at_once = 1") as server:
        async with dial(server.url):
            assert server.post("/calls", await an_offer()).status_code == 429
            assert server.post("/calls", BAD_OFFER, **{"X-Forwarded-For": "192.0.2.7"}).status_code == 400
        await until(lambda: not server.lines.busy)
        async with dial(server.url) as caller:
            await until(caller.replies)


async def test_a_call_ends_at_its_time_limit(serving):
    with serving(PUBLIC + "call_minutes = 0.02") as server:
        async with dial(server.url) as caller:
            await hung_up(caller)
            await until(lambda: not server.lines.busy)


@pytest.mark.parametrize(
    ("proxies", "headers", "status"),
    [
        ("127.0.0.1", {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"}, 303),
        ("127.0.0.1", {"X-Forwarded-Proto": "http", "X-Forwarded-For": "192.0.2.7"}, 403),
        ("127.0.0.1", {}, 403),
        ("192.0.2.1", {"X-Forwarded-Proto": "https"}, 403),
    ],
)
def test_the_console_takes_a_password_only_if_a_listed_proxy_vouches_for_https(serving, proxies, headers, status):
    with serving(PUBLIC + f'proxies = ["{proxies}"]') as server:
        Logins(server.lines.agent.store).set_password("plum-tractor-violin")
        browser = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        browser.request(
            "POST", "/console/login", "password=plum-tractor-violin", headers | {"Host": "call.example.test"}
        )
        assert browser.getresponse().status == status


def test_an_agent_for_the_phone_alone_has_no_call_page(serving):
    with serving("page = false") as server:
        assert {server.get("/").status_code, server.post("/calls", BAD_OFFER).status_code} == {404}
        assert server.get("/console/login").status_code == 200 and opens_phone_socket(server)
