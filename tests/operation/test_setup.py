"""Mistakes in setting a server up, what an approval covers, and the files in deploy/."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from hypothesis import given
from hypothesis import strategies as st

from onrecord.approval import fingerprint
from onrecord.config import parse_settings
from onrecord.errors import OnRecordError
from onrecord.settings.web import WebSettings
from pipeline.preflight import check_serving
from tests.operation.hosting import DEMO, with_web

UNIT = (DEMO / "deploy" / "onrecord.service").read_text()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("agent"), trustme.CA()
    issued = authority.issue_cert("call.example.test")
    issued.cert_chain_pems[0].write_to_path(folder / "site.pem")
    issued.private_key_and_cert_chain_pem.write_to_path(folder / "both.pem")
    authority.private_key_pem.write_to_path(folder / "other.key")
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"x")
    (folder / "locked.key").write_bytes(key.private_bytes(*form))
    return folder


@pytest.mark.parametrize(
    ("web", "message"),
    [
        ('certificate = "gone.pem"', r"Cannot read .*gone.pem.*web.certificate"),
        ('certificate = "site.pem"', r"site.pem holds no private key.*web.key"),
        ('certificate = "other.key"\nkey = "site.pem"', "other.key holds no certificate"),
        ('certificate = "site.pem"\nkey = "other.key"', "the one that the certificate was issued for"),
        ('certificate = "site.pem"\nkey = "locked.key"', "has a passphrase"),
        ('key = "other.key"', "a key needs its certificate"),
        ('url = "call.example.test"', "web.url: give one site"),
        ('url = "https://example.test/agent"', "web.url: .*no path"),
        ('url = "https://call.example.test"', "Set media_address"),
        ('embed = ["https://*.example.test"]', r"web.embed\[1\]: .*wildcard"),
        ('embed = "https://example.test"', "web.embed must be a list"),
        ('proxies = ["nginx"]', r"web.proxies\[1\]"),
        ('media_address = "192.0.2.7"', "must be an address of this machine"),
        ('media_address = "0.0.0.0"', "name real ones"),
        ("media_ports = [50010, 50000]", "first and the last port"),
        ("media_ports = [50000, 50003]", "holds 4 ports, and each of 8 calls"),
        ("call_minutes = 45", "web.call_minutes.*30"),
        ('metrics_token_env = "SHORT"', "SHORT needs 16 characters"),
    ],
)
def test_a_mistake_is_found_before_the_models_load(folder, monkeypatch, web, message):
    monkeypatch.setenv("SHORT", "secret")
    check_serving(with_web('certificate = "both.pem"', folder), "127.0.0.1", 0, 8)
    with pytest.raises(OnRecordError, match=message):
        check_serving(with_web(web, folder), "127.0.0.1", 0, 8)


def test_a_site_is_written_as_a_browser_writes_it():
    web = WebSettings(embed=["HTTPS://WWW.Example.test:443/", "https://café.example.test:8443"])
    assert web.embed == ("https://www.example.test", "https://xn--caf-dma.example.test:8443")


@given(st.text("ab.:1*;,' /@\n%", max_size=8))
def test_a_site_cannot_add_to_the_header_that_lists_it(text):
    try:
        (site,) = WebSettings(embed=[f"https://a{text}"]).embed
    except ValueError:
        return
    assert not set(site) & set("*;,' \n")


AGENT = """name = "Shop"
[catalog]
source = "postgresql://shop:old@db/shop"
id_column = "id"
name_column = "name"
[transactions.pause]
examples = ["Pause my plan"]
url = "https://shop.example.test/pause"
token_env = "OLD_TOKEN"
read_back = "Pause it?"
done = "Paused."
[web]
[store]
[phone]
"""


@pytest.mark.parametrize(
    ("old", "new", "voids"),
    [
        ("[web]", '[web]\nurl = "https://call.example.test"\ncalls_per_hour = 5', False),
        ("[store]", '[store]\nurl_env = "DATABASE"\nkeep_days = 30', False),
        ("[phone]", '[phone]\npassword_env = "OTHER"', False),
        ("[web]", '[notify.webhook]\nurl = "https://shop.example.test"\nsecret_env = "HOOK"', False),
        (":old@", ":new@", False),
        ("OLD_TOKEN", "NEW_TOKEN", False),
        ("@db/shop", "@db/other", True),
        ("Paused.", "Paused for free.", True),
        ("[web]", "[floor]\nanswer = 0.1", True),
    ],
)
def test_only_what_bears_on_the_agents_words_voids_an_approval(tmp_path, old, new, voids):
    before, after = (fingerprint(parse_settings(text, tmp_path)) for text in (AGENT, AGENT.replace(old, new)))
    assert (before != after) == voids


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit_which_outwaits_a_drain(tmp_path):
    unit = tmp_path / "onrecord.service"
    unit.write_text(UNIT.replace("/opt/onrecord/venv/bin", str(Path(sys.executable).parent)))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0 and unit.name not in verified.stderr
    assert "--require-eval" in UNIT and int(re.search(r"TimeoutStopSec=(\d+)", UNIT)[1]) > WebSettings().drain_seconds


def test_the_image_is_built_from_all_that_the_package_needs():
    wheel = tomllib.loads((DEMO / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    sent = re.findall("^!(.*)", (DEMO / ".dockerignore").read_text(), re.MULTILINE)
    assert {*wheel["packages"], *wheel["force-include"], "pyproject.toml", "README.md"} <= set(sent)
