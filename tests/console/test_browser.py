"""The console in a real browser. With ONRECORD_SCREENSHOTS set to a folder, each page is saved there."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from onrecord.call import Call
from onrecord.store.folder import recording_file
from onrecord.store.journal import Journal
from onrecord.turn import Turn
from onrecord.writes import Callback, Request
from tests.voice.test_page import BROWSER, OFFLINE

MARKUP = '<img src=x onerror="document.title=1"> {{ 7 * 7 }} "><b>marmalade</b>'

pytestmark = pytest.mark.skipif(not BROWSER, reason="Chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE)


@pytest.fixture(params=[(1180, 860), (375, 667)], ids=["desktop", "phone"])
def screen(request, browser, new_business):
    """Fails if a page asks anything of another origin, logs an error, or is wider than the window."""
    business, (width, height) = new_business(edit=lambda text: f"record_audio = true\n{text}"), request.param
    page, requests, errors = browser.new_page(viewport={"width": width, "height": height}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))

    def look(name):
        page.wait_for_load_state()
        if folder := os.environ.get("ONRECORD_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("main img, main bdi *").count() == 0

    page.goto(f"{business.url}/console")
    look("login")
    page.get_by_label("Password").fill(business.password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("No calls yet.")).to_be_visible()
    yield business, page, look
    page.close()
    assert not errors
    assert all(url.startswith((business.url, "data:")) for url in requests)


def test_a_disputed_call_is_found_explained_and_kept(screen):
    business, page, look = screen
    agent, call = business.agent, Call(business.agent, "phone", caller="07700 900321")
    rent = int(agent.catalog.details("AF106").values["rent"].value)
    questions = [
        ("How much is the rent for Maple House?", "speech", 0.94, 0),
        ("When do I get my deposit back?", "speech", 0.88, 1),
    ]
    for turn in (None, *questions):
        reply = call.respond(Turn(*turn)) if turn else call.greet()
        if not turn:
            call.note("recording_started", {})
        for index in range(len(reply.sentences)):
            call.played(reply.number, index, "heard")
    call.played(reply.number, index, "cut")
    (path := recording_file(agent.settings, call.id)).parent.mkdir()
    soundfile.write(path, np.zeros((16_000 * 30, 2)), 16_000)
    with closing(sqlite3.connect(agent.settings.folder / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE listings SET rent = rent + 50 WHERE reference = 'AF106'")
    business.book()
    business.call(MARKUP + "x" * 300)

    page.reload()
    look("calls")
    page.get_by_label("Words").fill(f"£{rent:,}")
    page.get_by_label("Phone").fill("0321")
    page.get_by_role("button", name="Find").click()
    expect(page.locator(".call")).to_have_count(1)
    page.locator(".call").click()
    quote = page.locator("#turn-1")
    for text in (
        "recognised at 94%",
        "Catalog · AF106",
        f"Read then rent{rent}",
        f"Reads now rent{rent + 50}",
        "Heard",
    ):
        expect(quote).to_contain_text(text)
    for text in ("Document · deposits.md", "% confident", "Cut short"):
        expect(page.locator("#turn-2")).to_contain_text(text)
    look("call")
    quote.get_by_role("button", name="Play from here").click()
    expect(page.locator("audio")).to_have_js_property("duration", 30)
    expect(page.locator("audio")).to_have_js_property("paused", False)

    quote.get_by_text("Dispute this turn").click()
    look("dispute")
    quote.get_by_role("button", name="Save as an eval case").click()
    expect(page.locator("pre")).to_contain_text(f"£{rent:,}")
    look("case")

    page.get_by_role("link", name="Calls").click()
    page.locator(".call").first.click()
    expect(page.locator(".asked")).to_contain_text(MARKUP)
    look("markup")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Password")).to_be_visible()


def test_the_owner_answers_a_question_and_clears_the_desk(screen):
    business, page, look = screen
    agent, answer = business.agent, "Moorings are let by the harbour office."
    for question in ("Is there a boat mooring?", "Is there a boat mooring?", "Where could I moor my boat?", MARKUP):
        business.ask(question, "No.")
    call = agent.ledger.calls(1)[0].id
    _, code = business.book()
    agent.executor.run(Callback("callback", "Bo <i>Li</i>", "07700900654", MARKUP), key="k", call=call, now=agent.now())
    Journal(agent.store).enter(f"{call}:9", Request("refund", {"amount": 20}), call, agent.now())

    page.get_by_role("link", name="Refused").click()
    commonest = page.locator("#refused > li").first
    commonest.get_by_text("3×").click()
    commonest.get_by_label("The answer").fill(answer)
    look("questions")
    commonest.get_by_role("button", name="Save the answer").click()
    expect(page.get_by_text(answer)).to_have_count(2)
    look("answered")
    assert answer in business.ask("Where could I moor my boat?", "Yes.")

    page.get_by_role("link", name="Bookings 1").click()
    page.get_by_role("link", name="See the call").click()
    expect(page.locator(".result")).to_contain_text(code)
    look("booking-call")
    page.go_back()
    page.get_by_text("Cancel…").click()
    look("bookings")
    page.get_by_role("button", name="Cancel this booking").click()
    expect(page.get_by_role("status")).to_contain_text("cancelled")
    assert agent.diary.upcoming(agent.now()) == []

    page.get_by_role("link", name="Callbacks 1").click()
    expect(page.locator("q")).to_have_text(MARKUP)
    look("callbacks")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "07700900654" in download.value.path().read_text(encoding="utf-8")
    page.get_by_role("button", name="Mark handled").click()
    expect(page.get_by_text("No callback requests here.")).to_be_visible()

    page.get_by_role("link", name="Unconfirmed 1").click()
    look("unsettled")
    page.get_by_role("button", name="Mark settled").click()
    expect(page.get_by_text("Every transaction is accounted for.")).to_be_visible()
