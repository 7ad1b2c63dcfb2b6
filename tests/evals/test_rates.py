from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals.harness.audio import lost
from evals.harness.baseline import compare, save_baseline
from evals.harness.curve import curve
from evals.harness.marks import Mark
from evals.harness.rates import MEASURES, cases_needed, interval
from onrecord.approval import approve, fingerprint, require_approval, withdraw
from onrecord.config import load_settings
from onrecord.errors import OnRecordError
from onrecord.settings import FloorSettings


def mark(key="", misses=(), proposal=None, **counts):
    return Mark(key, "", "", (("", ""),), misses, (), Counter(counts), proposal=proposal)


def test_intervals_are_wilsons():
    assert interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


@given(st.integers(0, 5000), st.integers(1, 5000))
def test_an_interval_holds_its_rate(count, others):
    low, high = interval(count, count + others)
    assert 0 <= low <= count / (count + others) + 1e-12 < high + 1e-12 <= 1 + 1e-12


def test_a_clean_run_of_the_cases_needed_is_unlikely_at_the_limit():
    assert 0.995 ** cases_needed(0.005) < 0.05 < 0.995 ** (cases_needed(0.005) - 1)


@pytest.mark.parametrize(
    ("key", "passing", "failing"),
    [("hallucination", 4, 5), ("refusal_correctness", 981, 980), ("wrong_answers", 20, 21), ("answer_rate", 900, 899),
     ("integrity", 1000, 999), ("emergencies", 1000, 999), ("leaks", 0, 1)],
)  # fmt: skip
def test_each_limit_is_exact_in_a_thousand(key, passing, failing):
    measure = MEASURES[key]
    verdicts = [measure.of(Counter({measure.part: n, measure.whole: 1000}))["passed"] for n in (passing, failing)]
    assert verdicts == [True, False]


@pytest.mark.parametrize(("lost_turns", "regressed"), [(2, False), (3, True)])
def test_a_regression_is_a_net_loss_among_the_same_turns(tmp_path, lost_turns, regressed):
    path, keys = tmp_path / "baseline.json", list(map(str, range(400)))
    save_baseline(path, [mark(key) for key in keys], {"models": "a", "prompts": "b"})
    now = [mark(key, misses=("x",) * (n < lost_turns)) for n, key in enumerate(keys)] + [mark("new", misses=("x",))]
    result = compare(path, now, {"models": "c", "prompts": "b"})
    assert (result["regressed"], result["compared"], result["changed"]) == (regressed, 400, ["models"])


def test_a_higher_floor_trades_wrong_answers_for_check_backs():
    right = mark(proposal=(0.75, True), labelled=1, answerable=1, answered=1, at_once=1)
    lucky = mark(proposal=(0.35, False), labelled=1, checked_back=1)
    points = {
        p["floor"]: (p["answered"], p["at_once"], p["wrong"]) for p in curve([right, lucky], FloorSettings(answer=0.7))
    }
    assert [points[floor] for floor in (0.3, 0.7, 0.8)] == [(1, 1, 1), (1, 1, 0), (1, 0, 0)]


@pytest.mark.parametrize(
    ("addition", "part"),
    [('[phrases]\nhello = "Hi!"', "settings"), ('[models]\nvoice = "en_US-john-medium"', "models"), ("", "models")],
)
def test_approval_is_for_what_passed_and_nothing_else(folder, addition, part):
    (folder / "model.gguf").write_text("one")
    settings_file = folder / "agent.toml"
    original = settings_file.read_text() + ("" if addition else '[models]\ndecider = "model.gguf"\n')
    settings_file.write_text(original)
    approve(load_settings(folder), fingerprint(load_settings(folder)), {})

    settings_file.write_text(original + addition)
    (folder / "model.gguf").write_text("two")
    changed = load_settings(folder)
    with pytest.raises(OnRecordError, match=f"passed: {part}\\."):
        require_approval(changed)

    withdraw(changed, fingerprint(changed))
    settings_file.write_text(f"{original}# A comment changes nothing.")
    (folder / "model.gguf").write_text("one")
    require_approval(load_settings(folder))


@pytest.mark.parametrize(
    ("written", "heard", "gone"),
    [
        ("It is £1,150 a month.", "It is 1150 pounds a month.", []),
        ("It is £1,150 a month.", "It is £1,115 a month.", ["1150"]),
        ("Come at 2:30 pm.", "Come at 2.30 p.m.", []),
        ("Call 0800 111 999.", "Call 0-800-111-999.", []),
        ("It has 2 bedrooms and 15 chairs.", "It has two bedrooms and 150 chairs.", ["15"]),
    ],
)
def test_a_figure_survives_only_with_all_its_digits(written, heard, gone):
    assert lost(written, heard, "en") == gone
