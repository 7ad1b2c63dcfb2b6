"""The call page in a real browser."""

import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from evals.speakers import spoken
from models.audio import RATE, silence

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-features=WebRtcHideLocalIpsWithMdns",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
RECORD = """async () => {
  const context = new AudioContext({ sampleRate: 16000 });
  const tap = context.createScriptProcessor(4096, 1, 1);
  window.recorded = [];
  tap.onaudioprocess = ({ inputBuffer }) => window.recorded.push(...inputBuffer.getChannelData(0));
  window.source = context.createMediaStreamSource(document.getElementById("speaker").srcObject);
  window.source.connect(tap).connect(context.destination);
  window.tap = tap;
}"""

pytestmark = pytest.mark.skipif(not BROWSER, reason="Chromium is not on PATH")
expect.set_options(timeout=90_000)


@contextmanager
def open_page(server, *flags, width=1180, height=760):
    """Fails if the page asks anything of another origin, or a script of it throws."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=[*OFFLINE, *flags])
        page, requests, errors = browser.new_page(viewport={"width": width, "height": height}), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.url)
        expect(page.locator("#status")).to_have_text("Ready")
        yield page
        page.goto("about:blank")
        browser.close()
    assert not errors and all(url.startswith(server.url) for url in requests)


def send(page, text):
    page.get_by_placeholder("Type a message").fill(text)
    page.keyboard.press("Enter")


def test_a_caller_asks_a_rent_aloud_and_hears_the_right_amount(server, hearing, agent, tmp_path):
    rent = int(agent.catalog.details("AF106").values["rent"].value)
    question = np.concatenate([silence(4), spoken("How much is the rent for Maple House?"), silence(60)])
    soundfile.write(tmp_path / "question.wav", question, RATE)
    microphone = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]

    with open_page(
        server, *microphone, f"--use-file-for-fake-audio-capture={tmp_path / 'question.wav'}%noloop"
    ) as page:
        page.get_by_role("button", name="Start a call").click()
        expect(page.locator(".sentence").first).to_be_visible()
        page.evaluate(RECORD)
        answer = page.locator(".sentence", has_text=f"{rent:,}")
        expect(answer).to_have_attribute("data-state", "heard")
        page.wait_for_timeout(1000)
        received = np.array(page.evaluate("window.recorded"), np.float32)
        expect(answer.locator(".source")).to_contain_text("AF106")
        expect(page.locator(".caller").last).to_contain_text("Maple House")
        expect(page.locator(".card h3")).to_have_text("Maple House")
        page.get_by_role("button", name="Hang up").click()
        expect(page.locator("#status")).to_have_text("Call ended")

    assert str(rent) in re.sub(r"(?<=\d),(?=\d)", "", hearing.hear_clip(received).text)


def test_on_a_phone_with_no_microphone_text_works_and_stays_text(server):
    markup = '<img src=x onerror="document.title=1"> <b>hello</b>'
    with open_page(server, "--deny-permission-prompts", width=375, height=667) as page:
        page.get_by_role("button", name="Start a call").click()
        expect(page.get_by_role("alert")).to_contain_text("No microphone")
        send(page, markup)
        expect(page.locator(".caller")).to_contain_text(markup)
        send(page, "Do you have a studio to buy?")
        expect(page.locator(".sentence", has_text="screen")).to_be_visible()
        assert page.locator("#transcript img, .caller b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        for control in (".card h3", "#text", "#hang-up"):
            expect(page.locator(control)).to_be_in_viewport()


def test_typing_starts_a_call_which_the_agent_can_end(server):
    with open_page(server) as page:
        send(page, "That is all, goodbye.")
        expect(page.locator("#status")).to_have_text("Call ended")
        expect(page.locator(".sentence").last).to_have_attribute("data-state", "heard")
        expect(page.get_by_role("button", name="Call again")).to_be_visible()
