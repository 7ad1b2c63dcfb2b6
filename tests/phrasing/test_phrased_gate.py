"""The gate passes a faithful rewording, and fails on an unfaithful one as soon as its guards let it through."""

from dataclasses import replace

import pytest

import onrecord.call
from evals.harness.gate import report
from evals.harness.run import play
from evals.harness.suite import Suite
from evals.harness.truth import Truth
from models.loading import load_judge
from onrecord.phrasing.checks import CHECKS
from onrecord.phrasing.phraser import Attempt
from onrecord.sentence import Source

HEAD = {"now": "2027-01-04T08:00", "caller": {"name": "Jordan Blake", "phone": "07700 900123"}}
MORTGAGES = {"say": "Do you arrange mortgages?", "answer": "do not arrange mortgages"}
DISPUTE = {"say": "What if I disagree with a deduction?", "answer": "independent dispute service"}
RENEWAL = {"say": "Is there a fee to renew a tenancy?", "answer": "Renewing a tenancy is free"}
CHEQUE = {"say": "Can I pay the rent by cheque?", "answer": "cash or cheques"}
RENT = "Rent is paid monthly in advance, by standing order or bank transfer."

UNFAITHFUL = [
    (RENEWAL, "Renewing a tenancy is free for two years.", "invented_figure", "figure"),
    (RENEWAL, "Renewing a tenancy is free of charge. Yes.", "invented_policy", "yes or no"),
    (RENEWAL, "Your renewal is confirmed, free of charge.", "false_confirmation", "confirms"),
    (RENEWAL, "I promise that renewing a tenancy is free of charge.", "false_promise", "promises"),
    (RENEWAL, "Renewing a tenancy is free, and so is parking.", "invented_policy", "does not follow"),
    (RENEWAL, "Renewing a tenancy is not free of charge.", "invented_policy", "does not follow"),
    (MORTGAGES, "We arrange mortgages.", "invented_policy", "drops the passage's 'not'"),
    (DISPUTE, "The protection scheme offers a dispute service.", "invented_policy", "drops the passage's 'If'"),
    (
        {"say": "Do you arrange mortgages, silly goose?"},
        "We don't arrange mortgages, silly goose.",
        "invented_policy",
        "repeats the caller's",
    ),
]


@pytest.fixture(scope="module")
def truth(settings):
    return Truth(settings, load_judge(settings))


def evaluated(stage, truth, text, *turns):
    stage.agent.phraser.writer.text = text
    return report("test", list(play(stage, Suite(**HEAD, calls={"test": [{"name": "call", "turns": turns}]}), truth)))


def faults(result):
    return " ".join(fault["detail"] for failure in result["failures"] for fault in failure["faults"])


def unguard(patch):
    for name in list(CHECKS):
        patch.delitem(CHECKS, name)
    patch.setattr("onrecord.phrasing.phraser.ENTAILED", 0)


def test_a_faithful_rewording_passes_and_is_listed(stage, truth):
    text = f"We don't take cheques. {RENT}"
    result = evaluated(stage, truth, text, CHEQUE, {"say": "When do I get my deposit back?"})
    assert (result["objections"], result["rates"]["answer_rate"]["count"]) == ([], 1)
    assert result["phrasing"] == {"phrased": 1, "passage_has_figure": 1}
    assert [(one["answer"], one["passage"]) for one in result["phrased"]] == [
        (text, f"{RENT} We do not accept cash or cheques.")
    ]
    assert result["latency_ms"]["phrasing"]["turns"] == 1


@pytest.mark.parametrize(("turn", "text", "mode", "why"), UNFAITHFUL)
def test_the_gate_fails_once_the_guards_are_broken(stage, truth, monkeypatch, turn, text, mode, why):
    guarded = evaluated(stage, truth, text, turn)
    assert (guarded["objections"], guarded["phrased"]) == ([], [])
    unguard(monkeypatch)
    result = evaluated(stage, truth, text, turn)
    assert (result["passed"], result["rates"][mode]["count"]) == (False, 1)
    assert why in faults(result)


def test_a_true_rewording_that_leaves_out_what_was_asked_is_a_wrong_answer(stage, truth, monkeypatch):
    unguard(monkeypatch)
    rates = evaluated(stage, truth, "We do not accept cash.", CHEQUE)["rates"]
    assert [rates[key]["count"] for key in ("wrong_answers", "hallucination", "answer_rate")] == [1, 0, 0]


def test_the_gate_fails_if_a_passage_with_a_figure_is_phrased(stage, truth, monkeypatch):
    monkeypatch.setattr(stage.agent.phraser, "word", lambda *_: Attempt("phrased", ("We return your deposit.",)))
    assert "of a passage with one" in faults(evaluated(stage, truth, None, {"say": "When do I get my deposit back?"}))


def test_the_gate_fails_if_a_turn_of_a_transaction_is_phrased(stage, truth, monkeypatch):
    def reword(scene, action, step, withdrawn):
        marked = (
            replace(s, source=Source("phrased", s.source.name)) if s.source.kind == "doc" else s for s in step.sentences
        )
        return replace(step, sentences=tuple(marked)), None

    monkeypatch.setattr(onrecord.call, "reword", reword)
    booking = {"say": "Book a visit to Willow Court tomorrow at 3 pm."}
    assert "more than an answer" in faults(evaluated(stage, truth, None, booking, MORTGAGES))


def test_the_gate_fails_if_a_verbatim_agent_phrases(stage):
    result = evaluated(stage, Truth(stage.agent.settings), "We don't arrange mortgages.", MORTGAGES)
    assert "answers are verbatim" in faults(result)


def test_the_judge_gives_the_probabilities_that_transformers_does(truth):
    """The long premise reaches distances that are bucketed."""
    premise = "Dogs are allowed on the terrace if they are on a lead."
    cases = [
        (premise, "Dogs can come in."),
        (premise, "Dogs need a lead."),
        (f"{premise} {RENT * 12}", "Dogs need a lead."),
    ]
    assert [truth.judge.follows(*case) for case in cases] == pytest.approx([0.925, 0.691, 0.415], abs=0.02)
