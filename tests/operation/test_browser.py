"""HTTPS, a reverse proxy and the frame in a business's site, in a real browser."""

import base64
import hashlib
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import expect, sync_playwright

from onrecord.language import pack
from onrecord.store.logins import Logins
from tests.operation.hosting import DEMO, free_port, wait_until
from tests.voice.test_page import BROWSER, OFFLINE, send

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
PROBLEMS = pack("en", "page")["problems"]
PASSWORD = "plum tractor violin"

pytestmark = pytest.mark.skipif(not BROWSER, reason="Chromium is not on PATH")


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    folder, issued = tmp_path_factory.mktemp("tls"), trustme.CA().issue_cert("*.example.test")
    issued.cert_chain_pems[0].write_to_path(folder / "fullchain.pem")
    issued.private_key_pem.write_to_path(folder / "privkey.pem")
    return folder


@pytest.fixture(scope="module")
def browser(tls):
    """It trusts that one certificate, finds its names on this machine, and has a microphone that beeps."""
    key = x509.load_pem_x509_certificate((tls / "fullchain.pem").read_bytes()).public_key()
    pin = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    flags = [
        "--host-resolver-rules=MAP *.example.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--ignore-certificate-errors-spki-list={base64.b64encode(pin).decode()}",
        "--no-proxy-server",
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=[*OFFLINE, *flags])


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(90_000)
        yield context.new_page()


def hold_a_call_with_a_microphone(page):
    page.get_by_role("button", name="Start a call").click()
    expect(page.locator(".sentence").first).to_be_visible()
    page.get_by_role("button", name="Mute").click()
    page.get_by_placeholder("Type a message").fill("How much is Maple House?")
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".card h3")).to_have_text("Maple House")
    page.get_by_role("button", name="Hang up").click()


def sign_in(page, server, url):
    Logins(server.lines.agent.store).set_password(PASSWORD)
    page.goto(f"{url}/console/calls")
    page.locator("[type=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{url}/console/calls")
    assert [cookie["secure"] for cookie in page.context.cookies()] == [True]


def test_with_a_certificate_a_page_under_a_public_name_gets_the_microphone(serving, tls, page):
    web = f'url = "https://call.example.test"\ncertificate = "{tls}/fullchain.pem"\nkey = "{tls}/privkey.pem"'
    with serving(web, host="0.0.0.0") as server:
        page.goto(url := f"https://call.example.test:{server.port}")
        hold_a_call_with_a_microphone(page)
        sign_in(page, server, url)
        page.close()


@contextmanager
def nginx(folder, tls, port, behind):
    """The shipped configuration, and beside it the business's site, under any other name."""
    ours = {
        "443": f"127.0.0.1:{port}",
        "7860": behind,
        "call.example.com": "call.example.test",
        "/etc/ssl/onrecord": tls,
    }
    site = re.sub("|".join(ours), lambda found: str(ours[found[0]]), (DEMO / "deploy" / "nginx.conf").read_text())
    snippet = re.search(r"<iframe.*?</iframe>", (DEMO / "docs" / "serving.md").read_text(), re.DOTALL)[0]
    snippet = snippet.replace("call.example.com", f"call.example.test:{port}")
    console = snippet.replace(f":{port}/", f":{port}/console/login")
    scratch = " ".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid {folder}/pid; events {{}}
        http {{ {scratch} access_log off; default_type text/html; {site}
          server {{
            listen 127.0.0.1:{port} ssl default_server;
            ssl_certificate {tls}/fullchain.pem; ssl_certificate_key {tls}/privkey.pem;
            location = / {{ return 200 '{snippet}'; }}
            location = /console {{ return 200 '{console}'; }}
        }} }}""")
    with subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            # It writes this file once it is listening.
            wait_until(lambda: (folder / "pid").exists() or process.poll() is not None)
            yield
        finally:
            process.terminate()


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_behind_nginx_only_the_listed_site_can_frame_the_call_page_and_none_the_console(serving, tls, page, tmp_path):
    port = free_port()
    call, shop, other = (f"https://{name}.example.test:{port}" for name in ("call", "www", "other"))
    with (
        serving(f'url = "{call}"\nembed = ["{shop}"]\nmedia_address = "127.0.0.1"') as server,
        nginx(tmp_path, tls, port, server.port),
    ):
        page.goto(shop)
        hold_a_call_with_a_microphone(page.frame_locator("iframe"))
        assert page.evaluate("document.querySelector('iframe').contentDocument") is None

        for framing in (other, f"{shop}/console"):
            with page.expect_event("requestfailed") as blocked:
                page.goto(framing)
            assert blocked.value.url.startswith(call) and "BLOCKED_BY_RESPONSE" in blocked.value.failure
        sign_in(page, server, call)


def test_the_page_says_why_a_call_was_turned_away_or_ended(serving, page):
    with serving("calls_per_hour = 1", host="0.0.0.0", calls=1) as server:
        second = page.context.new_page()
        for tab in (page, second):
            tab.goto(server.url)
            expect(tab.locator("#status")).to_have_text("Ready")
        send(page, "Hello")
        expect(page.locator(".caller")).to_contain_text("Hello")
        send(second, "Anyone there?")
        expect(second.get_by_role("alert")).to_have_text(PROBLEMS["busy"])
        expect(second.locator("#text")).to_have_value("Anyone there?")

        page.get_by_role("button", name="Hang up").click()
        wait_until(lambda: not server.lines.busy)
        second.get_by_role("button", name="Send").click()
        expect(second.get_by_role("alert")).to_have_text(PROBLEMS["too_many"])

    with serving("call_minutes = 0.02", host="0.0.0.0") as server:
        page.goto(server.url)
        page.get_by_role("button", name="Start a call").click()
        expect(page.get_by_role("alert")).to_have_text(PROBLEMS["time_up"])
