import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from onrecord import corpus
from onrecord.audit.checks import answers
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.values import Matches
from onrecord.config import load_settings
from onrecord.errors import UnknownReference
from onrecord.sentence import Sentence
from pipeline.commands.audit import audit_command, load_subject

ROOT = Path(__file__).parents[2]
SPEECH, CORPUS, FIELDS, TOTAL, UNKNOWN, REGENERATES = range(6)


@pytest.fixture(scope="module")
def demo():
    return load_subject(load_settings(ROOT))


@pytest.fixture
def example(tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "subscriptions", tmp_path / "agent")
    settings = load_settings(folder)
    corpus.write(corpus.generate(settings, Catalog(settings)), folder / "corpus")
    return folder


def failed(subject):
    return {number: " ".join(answer.faults) for number, answer in enumerate(answers(subject)) if answer.faults}


def audit(folder, *flags):
    app = typer.Typer()
    app.command()(audit_command)
    return CliRunner().invoke(app, ["--agent", str(folder), *flags], catch_exceptions=False)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_demo_passes_with_nothing_left_out(demo):
    assert failed(demo) == {}
    assert demo.knowledge.left_out() == demo.knowledge.contradictions() == []
    assert len(list((ROOT / "corpus").rglob("*.md"))) == 28


@pytest.mark.parametrize("figure", ["5", "five"])
def test_a_figure_in_an_owners_template_fails(example, figure):
    edit(example / "agent.toml", "is cancelled.", f"is cancelled. Expect your money in {figure} days.")
    result = audit(example)
    assert result.exit_code == 1
    assert "FAIL  Can a figure reach speech except through a tool? Yes." in result.output
    assert "transactions.cancel_order.done" in result.output


def test_a_figure_in_the_language_pack_fails(demo):
    assert "phrase welcome" in failed(replace(demo, phrases={"welcome": "Enjoy 10% off."}))[SPEECH]


def test_a_sentence_that_alters_a_figure_fails(demo):
    def rounding(item, column):
        return [replace(s, text=s.text.replace("1,150", "1,200")) for s in demo.describe(item, column)]

    assert "gives 1200" in failed(replace(demo, describe=rounding))[SPEECH]


def test_a_sentence_type_that_checks_nothing_fails(demo, monkeypatch):
    monkeypatch.setattr(Sentence, "__post_init__", lambda self: None)
    assert "no source" in failed(demo)[SPEECH]


def test_a_figure_filter_that_lets_one_through_fails(demo, monkeypatch):
    monkeypatch.setattr(corpus, "mask_figures", lambda text, language: text)
    assert "holds a figure" in failed(demo)[CORPUS]


def test_a_tampered_corpus_fails_twice(example):
    edit(example / "corpus" / "items" / "pro.md", "small teams", "teams of twenty")
    assert failed(load_subject(load_settings(example))).keys() == {CORPUS, REGENERATES}


def test_a_tool_that_serves_an_unlisted_column_fails(demo):
    declared = demo.settings.catalog
    wider = declared.model_copy(update={"fields": declared.fields | {"status": declared.fields["heating"]}})
    leaky = load_subject(demo.settings.model_copy(update={"catalog": wider}))
    assert "came back with status" in failed(replace(leaky, settings=demo.settings))[FIELDS]


def test_a_tool_that_sorts_by_an_unlisted_column_fails(demo, monkeypatch):
    search = demo.catalog.search
    monkeypatch.setattr(demo.catalog, "search", lambda criteria, order=None, **page: search(criteria, **page))
    assert "sorted by negotiating" in failed(demo)[FIELDS]


def test_a_search_that_counts_only_its_page_fails(demo, monkeypatch):
    def paged(*criteria, search=demo.catalog.search, **page):
        items = search(*criteria, **page).items
        return Matches(len(items), items)

    monkeypatch.setattr(demo.catalog, "search", paged)
    assert failed(demo).keys() == {TOTAL}


@pytest.mark.parametrize("answered", ["AF10", "AF113"], ids=["near miss", "hidden row"])
def test_a_tool_that_answers_an_unknown_reference_fails(demo, monkeypatch, answered):
    details = demo.catalog.details
    with pytest.raises(UnknownReference):
        details(answered)
    monkeypatch.setattr(demo.catalog, "details", lambda wanted: details("AF101" if wanted == answered else wanted))
    assert failed(demo).keys() == {UNKNOWN}


def test_a_stale_corpus_fails_and_a_new_price_does_not(example):
    edit(example / "plans.csv", "49.95", "54.95")
    assert audit(example).exit_code == 0
    edit(example / "plans.csv", "small teams", "large teams")
    result = audit(example)
    assert result.exit_code == 1
    assert "corpus/items/pro.md is not what the catalog and documents give" in result.output


def test_a_broken_catalog_fails(example):
    edit(example / "plans.csv", "PRO,Pro", "BASIC,Pro")
    result = audit(example)
    assert (result.exit_code, "Cannot tell" in result.output) == (1, True)


def test_omissions_contradictions_and_sayings_are_listed(example):
    shutil.rmtree(example / "corpus")
    edit(example / "plans.csv", ",2000,", ",2.00.0,")
    (example / "documents" / "old.md").write_text(
        "# Prices\n\nThe Pro plan costs $39 a month.\n\nSee the table above.\n"
    )
    report = json.loads(audit(example, "--json", "--sayings").stdout)
    assert report["passed"]
    assert any("table above" in line for line in report["left_out"])
    assert any("$39" in line and "49.95" in line for line in report["contradictions"])
    assert any("2.00.0" in line for line in report["unreadable_cells"])
    sayings = "\n".join(report["sayings"])
    assert all(said in sayings for said in ("$49.95", "within 30 days", "Order {order_number} is cancelled."))
    assert not any(unsaid in sayings for unsaid in ("38.17", "$39"))
