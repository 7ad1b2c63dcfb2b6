"""`chat` sends for real. `eval` and `audit` understand every route, and send nothing."""

import json
import subprocess

import pytest
import typer
from typer.testing import CliRunner

from evals.command import eval_command
from evals.serving import ONRECORD
from onrecord.writes import Outcome
from pipeline.commands.audit import audit_command
from tests.routes.callers import MOBILE
from tests.routes.conftest import ROUTES

PROMISE = "We will call you back within 2 hours."
PROMISING = ROUTES.replace('type = "callback"', f'type = "callback"\nsay = "{PROMISE}"')
SUITE = """
now = 2027-03-01T10:00:00
caller = { name = "Casey Morgan", phone = "07400 123456" }
[[calls.routes]]
name = "callback"
turns = [
    { say = "Who painted the Mona Lisa?", refuse = true },
    { say = "Yes.", carry_on = true, asking = ["confirm"] },
    { say = "Yes.", writes = { operation = "callback" }, says = "within 2 hours" },
]
[[calls.routes]]
name = "link"
turns = [
    { say = "Text me the link.", carry_on = true, asking = ["confirm"] },
    { say = "Yes.", writes = { operation = "text" } },
]
[[calls.routes]]
name = "confirmation"
turns = [
    { say = "Book Willow Court on Thursday at ten.", carry_on = true, asking = ["confirm"] },
    { say = "Yes.", writes = { operation = "book" } },
    { say = "Yes.", writes = { operation = "text" } },
]
"""


def run(command, folder):
    app = typer.Typer()
    app.command()(command)
    arguments = ["--agent", str(folder), "--json", *["--sayings"] * (command is audit_command)]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    return result.exit_code, result.stdout


@pytest.fixture
def folder(new_folder):
    folder = new_folder(PROMISING)
    (folder / "suite.toml").write_text(SUITE)
    return folder


def test_an_agent_with_every_route_passes_with_no_secrets_and_nothing_is_sent(folder, hook, gateway, monkeypatch):
    monkeypatch.delenv("HOOK_SECRET")
    monkeypatch.delenv("SMS_TOKEN")
    status, report = run(eval_command, folder)
    assert status == 0, report
    status, report = run(audit_command, folder)
    assert status == 0 and f"routes.callback.say  {PROMISE}" in json.loads(report)["sayings"]
    assert [line.split()[0] for line in json.loads(report)["routes"]] == ["reception", "callback", "text"]
    assert not hook.received and not gateway.received


def test_a_false_word_about_a_route_fails(folder):
    lies = {"of_course": "I'm transferring you.", "ask_mobile": "I've sent a text."}
    with (folder / "agent.toml").open("a") as settings:
        settings.write("[phrases]\n" + "".join(f'{key} = "{lie}"\n' for key, lie in lies.items()))
    status, report = run(eval_command, folder)
    assert status == 1 and "no tool took on: transfer" in report and "no tool did: send" in report


def test_calling_a_text_sent_that_the_gateway_refused_or_offering_an_impossible_transfer_fails(folder, monkeypatch):
    monkeypatch.setattr("evals.harness.stage._accepted", lambda *_: False)
    monkeypatch.setattr("onrecord.call.Outcome", lambda _: Outcome("done", {"operation": "text"}))
    monkeypatch.setattr("onrecord.routes.choice.Routes.available", lambda *_: True)
    status, report = run(eval_command, folder)
    assert status == 1 and "nothing that its route accepted" in report and "line that can make none" in report


def test_chat_delivers_before_it_exits(folder, hook, gateway):
    turns = ["Text me the link.", MOBILE, "Yes.", "Please call me back.", "Nora Quill", MOBILE, "Yes."]
    lines = "".join(json.dumps({"call": 1, "text": text}) + "\n" for text in turns)
    command = [*ONRECORD, "chat", "--json", "--agent", folder, "--now", "2019-03-01T10:00"]
    chat = subprocess.run(command, input=lines, capture_output=True, text=True, timeout=300, check=True)
    assert json.loads(chat.stdout.splitlines()[2])["sentences"][0] == {
        "text": "I've sent the text.",
        "source": "tool:text",
    }
    assert len(gateway.received) == 1 and hook.received[0].json["data"]["name"] == "Nora Quill"
