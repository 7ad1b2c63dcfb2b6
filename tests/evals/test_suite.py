"""The demo's suite is large enough for its limits, true to the records, and apart from the training examples."""

import re
import tomllib
from pathlib import Path

import pytest

from evals.harness.labels import labels
from evals.harness.rates import cases_needed
from evals.harness.suite import load_disputes, load_suite, suite_file
from evals.harness.truth import Truth
from evals.harness.wording import figures, words
from onrecord.config import load_settings
from onrecord.erasure.files import Files
from onrecord.review.disputes import case_mark
from onrecord.scripts import Script, add_dispute
from onrecord.settings import Settings

ROOT = Path(__file__).parents[2]
FEW_WORDS = 5


@pytest.fixture(scope="module")
def scripts():
    return [script for calls in load_suite(suite_file(load_settings(ROOT))).calls.values() for script in calls]


def strings(value):
    if isinstance(value, str):
        yield from value.splitlines()
    elif isinstance(value, dict | list):
        yield from (text for entry in (value.values() if isinstance(value, dict) else value) for text in strings(entry))


def test_it_has_the_cases_that_the_limits_need(scripts):
    steps = [step for script in scripts for step in script.turns if step.labelled]
    assert len(steps) >= max(600, cases_needed(0.005))
    assert sum(all(label.refuse for label in labels(step)) for step in steps) >= cases_needed(0.02)


def test_its_reference_answers_are_on_record(scripts):
    truth = Truth(load_settings(ROOT))
    for script in scripts:
        item = None
        for label in (label for step in script.turns for label in labels(step)):
            item = label.item or item
            prose = words(" ".join(truth.rows[item].values())) if item else ""
            assert all(truth.owner_wrote(answer) or words(answer) in prose for answer in label.answer), label
            for column, value in label.fields.items():
                cells = [truth.cell(reference, column) for reference in ([item] if item else truth.rows)]
                written = {True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value)
                assert any(cell == written or figures(cell, "en") == {value} for cell in cells), label


def test_no_turn_of_more_than_a_few_words_is_a_training_template(scripts):
    files = (ROOT / "models" / "training" / "en").glob("*.toml")
    texts = [text for file in files for text in strings(tomllib.loads(file.read_text(encoding="utf-8")))]
    fixed = [list(map(words, re.split(r"\{.*?\}", one))) for text in texts for one in text.split("|")]
    templates = [
        re.compile(r"(?:\S+ ){1,4}".join(re.escape(piece.lstrip()) for piece in pieces))
        for pieces in fixed
        if len("".join(pieces).split()) > FEW_WORDS
    ]
    assert len(templates) > 50
    said = {step.say for script in scripts for step in script.turns}
    copied = [text for text in said if any(template.fullmatch(words(text).lstrip()) for template in templates)]
    assert copied == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_disputes_can_be_added_and_erased_after_the_owner_has_saved_the_file(tmp_path, encoding):
    settings = Settings(folder=tmp_path, name="Shop", data="data")

    def dispute(call):
        return add_dispute(settings, Script(name=case_mark(call), turns=[{"say": "Is it £5?", "refuse": True}]))

    def saved():
        return [(script.name, script.turns[0].say) for script in load_disputes(settings).calls["disputes"]]

    path = dispute("one")
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding)
    dispute("two")
    assert saved() == [("call one", "Is it £5?"), ("call two", "Is it £5?")]

    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding)
    Files(settings, {"one"}).erase()
    assert saved() == [("call two", "Is it £5?")]
