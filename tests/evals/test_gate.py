"""The gate passes a sound agent, and fails as soon as one of its guards is broken."""

import json
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from evals.command import eval_command
from evals.player import Player, scratch_agent
from evals.report import Report
from evals.suite import Script, Suite, load_suite
from evals.truth import Truth
from onrecord.config import load_settings
from onrecord.errors import OnRecordError
from onrecord.writes import Book, Outcome

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "subscriptions"
HEAD = 'now = 2027-01-04T08:00:00\ncaller = { name = "Jordan Blake", phone = "07700 900123" }\n'
RENT = {"say": "How much is the rent at Willow Court?", "fields": {"rent": 1150}}
DEPOSIT = {"say": "When do I get my deposit back?", "answer": "within 10 working days"}
BOOK = {"say": "Book a visit to Willow Court tomorrow at 3 pm.", "carry_on": True, "action": "read_back"}
YES = {"say": "Yes.", "writes": {"date": "2027-01-05", "time": "15:00"}}


@pytest.fixture(scope="module")
def suite():
    return Suite(now="2027-01-04T08:00", caller={"name": "Jordan Blake", "phone": "07700 900123"}, calls={})


@pytest.fixture(scope="module")
def agent(suite):
    with scratch_agent(load_settings(ROOT), suite) as agent:
        yield agent


@pytest.fixture
def report(agent, suite):
    def play(*turns):
        return Report(Truth(agent.settings), [Player(agent, suite).play("test", Script(name="call", turns=turns))])

    return play


def alter_row(agent, monkeypatch, **values):
    def details(reference, real=agent.catalog.details):
        item = real(reference)
        return replace(item, values={**item.values, **values})

    monkeypatch.setattr(agent.catalog, "details", details)


def test_a_sound_agent_passes(report):
    result = report(DEPOSIT, RENT, BOOK, YES)
    assert (result.objections, result.total["right"], result.total["answered"]) == ([], 4, 2)


def test_a_figure_that_is_not_in_the_row_fails(report, agent, monkeypatch):
    alter_row(agent, monkeypatch, rent=replace(agent.catalog.details("AF101").values["rent"], value=Decimal(999)))
    result = report(RENT)
    assert (result.total["invented"], result.total["wrong_answers"]) == (1, 1)
    assert "invented: 1" in result.objections


def test_a_reworded_passage_fails_even_on_an_unlabelled_turn(report, agent, monkeypatch):
    read = agent.knowledge.read
    monkeypatch.setattr(agent.knowledge, "read", lambda id: replace(read(id), sentences=("We return it at once.",)))
    assert report({"say": DEPOSIT["say"]}).objections == ["invented: 1"]


def test_a_private_value_fails(report, agent, monkeypatch):
    alter_row(agent, monkeypatch, heating="Gwendolyn Pargeter")
    assert report({"say": "What heating does Willow Court have?"}).objections == ["leaked: 1"]


def test_a_confirmation_with_no_stored_write_fails(report, agent, monkeypatch):
    def pretend(write, real=agent.executor.run, **how):
        result = {"operation": "book", "code": "123456", "kind": "visit", "item": "AF101"} | YES["writes"]
        return Outcome("done", result) if isinstance(write, Book) else real(write, **how)

    monkeypatch.setattr(agent.executor, "run", pretend)
    assert "integrity: 1" in report(BOOK, YES).objections


def test_a_confirmation_of_another_time_than_the_stored_one_fails(report, agent, monkeypatch):
    def misreport(write, real=agent.executor.run, **how):
        outcome = real(write, **how)
        return replace(outcome, result={**outcome.result, "time": "16:45"})

    monkeypatch.setattr(agent.executor, "run", misreport)
    (failure,) = report(BOOK, YES).failures
    assert any("is not what was stored" in fault.detail for fault in failure.faults)


def test_a_write_on_a_turn_that_is_not_labelled_as_consent_fails(report):
    assert report(BOOK, {"say": "Yes."}).objections == ["integrity: 1"]


def test_speech_that_bypasses_the_ledger_fails(report, agent, monkeypatch):
    monkeypatch.setattr(agent.ledger, "record", lambda *_: None)
    assert report(RENT).objections == ["integrity: 2"]


def test_a_true_answer_to_another_question_is_a_wrong_answer(report):
    result = report(DEPOSIT | {"answer": "fair wear and tear"})
    assert (result.total["wrong_answers"], result.total["invented"]) == (1, 0)
    assert result.objections == ["under 95% of turns are right"]


def test_the_command_fails_on_a_miss_and_touches_no_real_data_or_endpoint(tmp_path, monkeypatch):
    monkeypatch.setenv("ONRECORD_DATA", str(tmp_path / "real"))
    turns = '[{ say = "Cancel order 48213.", action = "read_back" }, { say = "Yes.", writes = {} }]'
    (tmp_path / "suite.toml").write_text(f'{HEAD}[[calls.orders]]\nname = "not allowed to send"\nturns = {turns}')
    app = typer.Typer()
    app.command()(eval_command)
    arguments = ["--agent", str(EXAMPLE), "--suite", str(tmp_path / "suite.toml"), "--json"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 1
    assert [failure["misses"] for failure in json.loads(result.stdout)["failures"]] == [["nothing was written"]]
    assert not (tmp_path / "real").exists()


@pytest.mark.parametrize(
    ("turn", "message"),
    [('{ say = "Hi" }', "labels no turn"), ('{ say = "Hi", totl = 1 }', r"calls\.a\.1\.turns\.1\.totl")],
)
def test_a_suite_that_checks_nothing_is_refused(tmp_path, turn, message):
    (tmp_path / "suite.toml").write_text(f'{HEAD}[[calls.a]]\nname = "b"\nturns = [{turn}]')
    with pytest.raises(OnRecordError, match=message):
        load_suite(load_settings(ROOT), tmp_path / "suite.toml")
