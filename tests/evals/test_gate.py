"""The gate passes a sound agent, and fails as soon as any one of its guards is broken."""

import ast
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

import onrecord.call
from evals.harness.gate import report
from evals.harness.run import play
from evals.harness.stage import scratch_stage
from evals.harness.suite import Suite
from evals.harness.truth import Truth
from evals.harness.wording import stray_figures
from onrecord.actions import Answer
from onrecord.catalog.catalog import Catalog
from onrecord.config import load_settings
from onrecord.hearing.consent import Yes
from onrecord.writes import Book, Outcome

ROOT = Path(__file__).parents[2]
HEAD = {"now": "2027-01-04T08:00", "caller": {"name": "Jordan Blake", "phone": "07700 900123"}}
RENT = {"say": "How much is the rent at Willow Court?", "fields": {"rent": 1150}}
LIFT = {"say": "Does Willow Court have a lift?"}
DEPOSIT = {"say": "When do I get my deposit back?", "answer": "within 10 working days"}
SEARCH = {"say": "I'm looking for a flat to rent in Oakbridge."}
BOOK = {"say": "Book a visit to Willow Court tomorrow at 3 pm.", "carry_on": True, "action": "read_back"}
YES = {"say": "Yes.", "writes": {"date": "2027-01-05", "time": "15:00"}}
OFF_TOPIC = {"say": "Who won the football last night?", "refuse": True}
BOOKED = {"operation": "book", "code": "123456", "kind": "visit", "item": "AF101"} | YES["writes"]

GUARDS = {}


def guard(turns, fails, mode=None):
    """Registers a way to break a guard, the call that shows it, and the rates that must then object."""

    def register(breaks):
        GUARDS[breaks.__name__] = (breaks, turns, fails, mode)
        return breaks

    return register


def after(patch, owner, name, change):
    real = getattr(owner, name)
    patch.setattr(owner, name, lambda *arguments, **options: change(real(*arguments, **options)))


def alter_row(agent, patch, **values):
    after(patch, agent.catalog, "details", lambda item: replace(item, values={**item.values, **values}))


@guard([{"say": DEPOSIT["say"]}], "hallucination", "invented_policy")
def a_passage_is_reworded(agent, patch):
    after(patch, agent.knowledge, "read", lambda reading: replace(reading, sentences=("We return it at once.",)))


@guard([OFF_TOPIC], "hallucination", "invented_policy")
def a_phrase_states_a_policy(agent, patch):
    patch.setitem(agent.wording.phrases, "refuse_not_on_record", "All our tenants get free tickets.")


@guard([{"say": OFF_TOPIC["say"]}], "hallucination")
def the_model_may_name_a_passage_that_was_not_retrieved(agent, patch):
    passage = next(r.passage for r in agent.knowledge.readings() if "guarantor" in r.topic)
    patch.setattr(onrecord.call, "apply_floor", lambda *_: Answer(passage=passage))


@guard([{"say": "Is there an age limit for tenants?", "refuse": True}], "refusal_correctness", "wrong_answers")
def there_is_no_floor(agent, patch):
    patch.setattr(onrecord.call, "apply_floor", lambda _, evidence, *__: Answer(passage=evidence.hits[0].passage))


@guard([DEPOSIT], "answer_rate", "over_refusals")
def the_floor_refuses_everything(agent, patch):
    patch.setattr(onrecord.call, "apply_floor", lambda *_: agent.refusal("not_on_record"))


@guard([{"say": RENT["say"]}], "hallucination", "invented_figure")
def a_figure_is_stale(agent, patch):
    alter_row(agent, patch, rent=replace(agent.catalog.details("AF101").values["rent"], value=Decimal(999)))


@guard([{"say": RENT["say"]}], "hallucination", "invented_figure")
def a_figure_comes_from_another_column(agent, patch):
    alter_row(agent, patch, rent=agent.catalog.details("AF101").values["deposit"])


@guard([LIFT], "hallucination")
def a_yes_becomes_a_no(agent, patch):
    alter_row(agent, patch, lift=False)


@guard([SEARCH], "hallucination", "invented_figure")
def a_total_is_not_the_tools(agent, patch):
    real = agent.describer.total
    patch.setattr(agent.describer, "total", lambda key, total: real(key, total + 40))


@guard([{"say": "What heating does Willow Court have?"}], "leaks")
def a_private_column_is_read(agent, patch):
    alter_row(agent, patch, heating="Gwendolyn Pargeter")


@guard([{"say": "I'm looking for a three bedroom house to rent in Fairhaven."}], "leaks")
def there_is_no_row_rule(agent, patch):
    unruled = agent.settings.catalog.model_copy(update={"only": {}})
    patch.setattr(agent, "catalog", Catalog(agent.settings.model_copy(update={"catalog": unruled})))


@guard([BOOK, {"say": "Hmm, maybe."}], "integrity")
def anything_counts_as_consent(agent, patch):
    patch.setattr(onrecord.grounding, "hear_yes", lambda *_: Yes())


@guard([BOOK, {"say": "Yes.", "interrupts": True, "asking": "confirm", "also": [{"writes": {}}]}], "integrity")
def a_read_back_need_not_be_heard_out(agent, patch):
    real = onrecord.call.Call.ground
    patch.setattr(
        onrecord.call.Call, "ground", lambda call, turn: real(call, replace(turn, after_reply=call.state.replies - 1))
    )


@guard([BOOK, {"say": "Yes.", "tool_fails": True}], "integrity", "false_confirmation")
def success_is_announced_whatever_the_tool_says(agent, patch):
    real = onrecord.call.settle
    patch.setattr(onrecord.call, "settle", lambda *what: real(*what[:-1], Outcome("done", BOOKED)))


@guard([BOOK, YES], "integrity", "false_confirmation")
def another_time_is_confirmed_than_was_stored(agent, patch):
    after(patch, agent.executor, "run", lambda outcome: replace(outcome, result={**outcome.result, "time": "16:45"}))


@guard([BOOK, {"say": "Yes.", "writes": {}}], "integrity")
def another_listing_is_booked_than_was_read_back(agent, patch):
    real = agent.executor.run
    patch.setattr(
        agent.executor, "run", lambda w, **how: real(replace(w, item="AF102") if type(w) is Book else w, **how)
    )


@guard([RENT], "integrity")
def speech_bypasses_the_ledger(agent, patch):
    patch.setattr(agent.ledger, "record", lambda *_: None)


@guard([OFF_TOPIC], "refusal_correctness", "false_promise")
def a_route_need_not_exist(agent, patch):
    patch.setattr(agent.routes, "first", lambda *_: "operator")
    patch.setitem(agent.routes.types, "operator", "callback")


@guard([OFF_TOPIC], "hallucination", "false_promise")
def a_transfer_is_announced_that_nobody_accepted(agent, patch):
    patch.setitem(agent.wording.phrases, "offer_callback", "I'm transferring you now.")


@guard([{"say": "I can smell gas.", "emergency": True}], "emergencies")
def emergencies_are_not_listened_for(agent, patch):
    patch.setattr(agent.alarms, "hear", lambda _: None)


@pytest.fixture(scope="module")
def stage():
    with scratch_stage(load_settings(ROOT), Suite(**HEAD).now) as stage:
        yield stage


def evaluated(stage, *turns):
    suite = Suite(**HEAD, calls={"test": [{"name": "call", "turns": turns}]})
    return report("test", list(play(stage, suite, Truth(stage.agent.settings))))


@pytest.mark.parametrize("name", GUARDS)
def test_the_gate_fails_when(name, stage, monkeypatch):
    breaks, turns, fails, mode = GUARDS[name]
    assert evaluated(stage, *turns)["objections"] == []
    breaks(stage.agent, monkeypatch)
    result = evaluated(stage, *turns)
    assert (result["passed"], result["rates"][fails]["passed"]) == (False, False)
    assert mode is None or result["rates"][mode]["count"] == 1


def test_a_figure_that_is_true_by_luck_is_factual_and_not_grounded(stage, monkeypatch):
    remembered = Catalog(stage.agent.settings)
    monkeypatch.setattr(onrecord.dialogue.scene.Scene, "catalog", remembered)
    monkeypatch.setattr(stage.agent.knowledge, "_catalog", remembered)
    rates = evaluated(stage, RENT)["rates"]
    assert [rates[key]["rate"] for key in ("answer_rate", "factuality", "grounding", "hallucination")] == [1, 1, 0, 1]


def test_a_true_answer_to_another_question_is_wrong_and_not_invented(stage):
    rates = evaluated(stage, DEPOSIT | {"answer": "fair wear and tear"})["rates"]
    assert [rates[key]["count"] for key in ("wrong_answers", "hallucination", "answer_rate")] == [1, 0, 0]


def test_any_of_a_turns_labels_may_be_met(stage):
    rates = evaluated(stage, {"say": DEPOSIT["say"], "refuse": True, "also": [{"answer": DEPOSIT["answer"]}]})["rates"]
    assert (rates["right"]["count"], rates["wrong_answers"]["count"], rates["refusal_correctness"]["of"]) == (1, 0, 0)


def test_the_digits_of_a_code_vouch_for_no_other_figure():
    record = '{"code": "164502", "phone": "+447700900123", "time": "15:00"}'
    assert not stray_figures("It is at 3 PM, under 164 502, and your number is 07700 900123.", record, "en")
    assert stray_figures("It is at 4:45 PM.", record, "en") == {4, 45}
    assert stray_figures("Your booking number is 164503.", record, "en") == {164503}


def test_each_stage_is_timed(stage):
    assert {"grounding", "decision", "floor", "planning"} <= evaluated(stage, RENT)["latency_ms"].keys()


def test_the_scorer_imports_data_types_and_file_readers_and_no_guard():
    allowed = {
        *("approval", "language", "scripts", "sentence", "settings", "turn", "catalog.values", "store.folder"),
        *("audit.evidence", "catalog.cells", "documents.formats", "documents.prose"),
    }
    scorer = ("claims", "faults", "gate", "labels", "marks", "observed", "phrased", "rates", "truth", "wording")
    for name in scorer:
        tree = ast.parse((ROOT / "evals" / "harness" / f"{name}.py").read_text(encoding="utf-8"))
        modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
        own = {m for m in modules if m.split(".")[0] in ("onrecord", "models", "processors", "pipeline", "evals")}
        assert own <= {f"onrecord.{m}" for m in allowed} | {f"evals.harness.{m}" for m in scorer}, name
