"""`onrecord eval` as an owner uses it, from the starter suite to `serve --require-eval`."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from evals.harness.suite import load_suite
from onrecord.approval import require_approval
from onrecord.config import load_settings
from onrecord.errors import OnRecordError
from onrecord.scripts import Script, add_dispute
from onrecord.store.folder import data_folder

HEAD = 'now = 2027-01-04T08:00:00\ncaller = { name = "Casey Morgan", phone = "312 555 0142" }\n'
PRICE = '{ say = "How much is the Pro plan?", fields = { monthly_price = 49.95 } }'
RETURN = '{ say = "How long do I have to return a drive?", answer = "within 30 days" }'


def write_suite(folder, *turns, head=HEAD):
    calls = "".join(f'[[calls.a]]\nname = "{number}"\nturns = [{turn}]\n' for number, turn in enumerate(turns))
    (folder / "suite.toml").write_text(head + calls)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_pass_approves_and_a_change_of_data_that_breaks_answers_is_a_regression(folder, run_eval):
    write_suite(folder, PRICE, RETURN)
    with pytest.raises(OnRecordError, match="has not passed"):
        require_approval(load_settings(folder))
    passed = run_eval()
    assert passed.exit_code == 0
    assert "Hallucination: 2 cases are too few to support its limit, which takes 598" in passed.stdout
    require_approval(load_settings(folder))

    edit(folder / "plans.csv", "49.95", "59.95")
    require_approval(load_settings(folder))
    failed = run_eval("--json")
    assert failed.exit_code == 1
    assert json.loads(failed.stdout)["objections"][-1].endswith("1 worse, 0 better, after a change of data")
    with pytest.raises(OnRecordError, match="has not passed"):
        require_approval(load_settings(folder))


def test_a_sample_approves_nothing_and_serve_refuses(folder, run_eval):
    write_suite(folder, PRICE, RETURN)
    assert run_eval("--every", 2).exit_code == 0
    command = [Path(sys.executable).with_name("onrecord"), "serve", "--agent", folder, "--port", "0", "--require-eval"]
    refused = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (refused.returncode, "has not passed an evaluation" in refused.stderr) == (1, True)


def test_the_floor_is_written_and_measured(folder, run_eval):
    write_suite(folder, RETURN)
    before = (folder / "agent.toml").read_text()
    result = json.loads(run_eval("--set-floor", 1, "--json").stdout)
    assert (folder / "agent.toml").read_text().startswith(before)
    assert load_settings(folder).floor.answer == 1
    lowest, *_, current = result["curve"]
    assert (current["current"], current["at_once"], current["answered"], lowest["at_once"]) == (True, 0, 1, 1)


def test_one_unmended_dispute_fails_the_gate(folder, run_eval):
    write_suite(folder, *[PRICE] * 10)
    script = Script(name="disputed", turns=[{"say": "Hello.", "says": "howdy"}])
    for _ in range(2):
        add_dispute(load_settings(folder), script)
    assert json.loads(run_eval("--json").stdout)["objections"] == ["Disputes: 1 still wrong"]


def test_no_real_data_or_endpoint_is_touched(folder, run_eval):
    write_suite(folder, '{ say = "Cancel order 48213.", action = "read_back" }, { say = "Yes.", writes = {} }')
    result = json.loads(run_eval("--json").stdout)
    assert [failure["misses"] for failure in result["failures"]] == [["nothing was written"]]
    assert {path.name for path in data_folder(load_settings(folder)).iterdir()} == {"agent.json"}


def test_the_reports_agree_keep_text_as_text_and_hide_held_out_misses(folder, run_eval, tmp_path):
    hostile = '{ say = "<script>alert(1)</script> \\u001b[2J", says = "howdy" }'
    write_suite(folder, RETURN, hostile, head=f'{HEAD}held_out = ["b"]\ninclude = ["more.toml"]\n')
    (folder / "more.toml").write_text('[[calls.b]]\nname = "b"\nturns = [{ say = "A secret.", says = "howdy" }]')
    shown = run_eval().stdout
    files = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert "\x1b" not in shown
    assert not any("A secret" in text for text in (shown, *files.values()))
    result = json.loads(files["report.json"])
    assert (result["rates"]["right"]["count"], result["rates"]["right"]["of"], result["hidden_failures"]) == (1, 3, 1)
    failed = ElementTree.fromstring(files["junit.xml"]).findall("testcase[failure]")
    assert [case.get("classname") for case in failed] == ["gate", "gate", "a"]
    page = BeautifulSoup(files["report.html"], "lxml")
    assert not page.select("script, link, img")
    assert page.h2.text == "Failures (1)"
    assert "<script>alert(1)</script>" in page.summary.text
    assert len(page.select("svg circle")) == 2 * len(result["curve"]) > 0


def test_an_agent_with_no_suite_gets_a_starter_that_it_can_keep(run_eval, tmp_path):
    result = json.loads(run_eval("--every", 3, "--json").stdout)
    assert result["subjects"].keys() == {"documents", "fields", "search", "refusals", "emergencies", "bookings"}
    assert result["rates"]["answer_rate"]["count"] > 0 == result["rates"]["hallucination"]["count"]
    steps = [
        step
        for calls in load_suite(tmp_path / "out" / "starter.toml").calls.values()
        for c in calls
        for step in c.turns
    ]
    assert any(step.item == "PRO" and step.fields == {"monthly_price": 49.95} for step in steps)
    assert any("lowest price" in step.say and step.no_facts for step in steps)


def test_audio_speaks_the_turns_and_hears_the_figures_back(folder, run_eval):
    write_suite(folder, *[RETURN] * 4)
    result = json.loads(run_eval("--audio", "--json").stdout)
    assert [line.split(", ")[1] for line in result["subjects"]] == ["clean"] * 3 + ["8 kHz with noise"]
    assert result["rates"]["figures_heard"]["count"] >= result["rates"]["answer_rate"]["count"] >= 3


@pytest.mark.parametrize(
    ("turn", "head", "message"),
    [
        ('{ say = "Hi" }', HEAD, "labels no turn"),
        ('{ say = "Hi", totl = 1 }', HEAD, r"calls\.a\.1\.turns\.1\.totl"),
        (PRICE, f'{HEAD}include = ["nowhere/*.toml"]\n', "no file matches"),
        ("{", HEAD, "not valid TOML"),
    ],
)
def test_a_suite_that_checks_nothing_is_refused(folder, run_eval, turn, head, message):
    write_suite(folder, turn, head=head)
    with pytest.raises(OnRecordError, match=message):
        run_eval()
