import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
from fastapi import FastAPI

from onrecord.store.logins import Logins
from pipeline.console import console_router
from pipeline.throttle import Throttle

PUBLIC = {"/console/login", "/console/static/{name}"}


def private_routes(business, **values):
    """Every route that the console declares, so that a new one is covered too."""
    app = FastAPI()
    app.include_router(console_router(business.agent))
    values = {"form": "csv", "reply": 1, "step": "handled", "number": 1, "code": "123456"} | values
    paths = {path: methods for path, methods in app.openapi()["paths"].items() if path not in PUBLIC}
    return [(method, business.url + path.format(**values)) for path, methods in paths.items() for method in methods]


def test_nothing_is_reachable_without_a_session(business):
    call, _ = business.call("Do you sell marmalade?", caller="07700900999")
    routes = private_routes(business, call_id=call)
    assert len(routes) > 15
    cookie = next(iter(business.owner().cookies))
    for headers in ({}, {"Cookie": f"{cookie}=guess"}):
        for method, url in routes:
            response = business.client().request(method, url, headers=headers)
            assert (response.status_code, response.text) == (303, ""), url
            assert response.headers["location"].startswith("/console/login")


def test_every_change_needs_the_sessions_own_token(business, owner):
    posts = [url for method, url in private_routes(business, call_id="x") if method == "post"]
    assert len(posts) > 6
    for token in ("", "é", business.owner().csrf):
        assert {owner.post(url, data={"csrf": token}).status_code for url in posts} == {403}
    foreign = owner.post("/logout", data={"csrf": owner.csrf}, headers={"Origin": "http://elsewhere.example"})
    assert (foreign.status_code, owner.get("/calls").status_code) == (403, 200)


def test_there_is_no_way_in_until_a_password_is_set(new_business, terminal):
    business = new_business(password=False)
    client = business.client()
    assert "--set-password" in client.get("/login").text
    assert {client.post("/login", data={"password": guess}).status_code for guess in ("", "admin")} == {403}
    assert "12 to 200" in str(terminal(business, "--set-password", input="short\n").exception)

    assert terminal(business, "--set-password", input=f"{business.password}\n").exit_code == 0
    first, second = business.owner(), business.owner()
    kept = dict(first.cookies)
    first.submit("/logout")
    first.cookies.update(kept)
    assert (first.get("/calls").status_code, second.get("/calls").status_code) == (303, 200)

    store = b"".join(path.read_bytes() for path in Path(business.agent.store.url.database).parent.glob("*-wal"))
    assert b"owner" in store
    assert not any(secret.encode() in store for secret in (business.password, *second.cookies.values()))
    terminal(business, "--set-password", input="quite another password\n")
    assert second.get("/calls").status_code == 303


def test_the_cookie_is_guarded_and_the_login_leads_only_into_the_console(business):
    def sign_in(wanted, **headers):
        return business.client().post("/login", data={"password": business.password, "next": wanted}, headers=headers)

    plain, proxied = sign_in("/elsewhere.example"), sign_in("bookings", **{"X-Forwarded-Proto": "https"})
    assert (plain.headers["location"], proxied.headers["location"]) == ("/console/calls", "/console/bookings")
    assert re.search("HttpOnly.*Path=/console; SameSite=strict", plain.headers["set-cookie"])
    assert "Secure" in proxied.headers["set-cookie"]
    assert plain.headers["cache-control"] == "no-store"


def test_a_session_expires(business):
    logins, now = Logins(business.agent.store), datetime.now(UTC)
    token = logins.sign_in(business.password, now)
    assert [logins.is_open(token, now + timedelta(hours=hours)) for hours in (11, 13)] == [True, False]


async def test_no_password_is_taken_in_the_clear_over_a_network(business):
    app = FastAPI()
    app.include_router(console_router(business.agent))
    in_process = httpx.ASGITransport(app, client=("192.0.2.7", 1))
    async with httpx.AsyncClient(transport=in_process) as client:
        form = {"password": business.password}
        assert 'type="password"' not in (await client.get("http://agent/console/login")).text
        assert (await client.post("http://agent/console/login", data=form)).status_code == 403
        assert (await client.post("https://agent/console/login", data=form)).status_code == 303


def test_guesses_sent_at_once_get_five_tries(new_business):
    business = new_business()
    owner = business.owner()
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(lambda n: business.client().post("/login", data={"password": n}).status_code, range(8))
    assert sorted(statuses) == [403] * 5 + [429] * 3
    assert business.client().post("/login", data={"password": business.password}).status_code == 429
    assert owner.get("/calls").status_code == 200


def test_the_throttle_counts_all_addresses_and_lifts():
    throttle, now = Throttle(), datetime.now(UTC)
    assert [throttle.attempt(str(address), now) for address in range(31)] == [0] * 30 + [300]
    assert throttle.attempt("0", now + timedelta(minutes=5)) == 0


def test_bad_input_gets_a_clear_page(owner):
    assert "A form may have" in owner.submit("/questions/answer", answer="x" * 70_000).text
    for path in ("/calls?before=x", f"/calls?before={10**30}", "/bookings?view=x", "/calls.pdf", "/static/pages.py"):
        assert "nothing at this address" in owner.get(path).text
    assert "No call" in owner.get("/calls/unknown").text
    assert "not a day" in owner.get("/calls?since=0001-01-01").text
