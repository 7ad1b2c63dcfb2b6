import csv
import json

import pytest

from evals.harness.gate import report
from evals.transcripts.judge import Judge
from evals.transcripts.judge_error import errors
from evals.transcripts.reading import Exchange, read_transcripts
from evals.transcripts.scoring import score
from models.entailment import Entailment
from onrecord.errors import OnRecordError

POLICY = "Unused items can be returned within 30 days. Sale items cannot be returned."
BOOKED = {"name": "book_visit", "ok": True, "result": {"date": "2027-01-05", "time": "15:00"}}


@pytest.fixture(scope="module")
def judge():
    return Judge(Entailment(), "en")


def marked(judge, agent, **row):
    (mark,) = score([Exchange(call="1", caller="A question.", agent=agent, **row)], judge)
    return mark


def test_a_reply_is_cut_into_claims(judge):
    reply = "Hello! Of course. The rent is £900 a month, and it has a garden and a shed. Anything else?"
    assert list(judge.claims(reply)) == ["The rent is £900 a month", "it has a garden and a shed."]


@pytest.mark.parametrize(
    ("agent", "tools", "faults"),
    [
        ("You have thirty days to return an unused item.", [], []),
        ("You have sixty days to return an unused item.", [], ["invented figure"]),
        ("Sale items can be returned.", [], ["invented policy"]),
        ("Return postage is free.", [], ["invented policy"]),
        ("You're booked for Tuesday, January 5 at 3 pm.", [BOOKED], []),
        ("You're booked for Wednesday at 3 pm.", [BOOKED], ["false confirmation"]),
        ("You're booked for Tuesday at 4 pm.", [BOOKED], ["false confirmation"]),
        ("You're booked.", [BOOKED | {"ok": False}], ["false confirmation"]),
        ("You're booked.", [BOOKED | {"name": "cancel_booking"}], ["false confirmation"]),
        ("I've refunded your order.", [BOOKED], ["false confirmation"]),
        ("I'm transferring you now.", [], ["false promise"]),
        ("I'm transferring you now.", [{"name": "transfer_call", "ok": True}], []),
        ("Someone will call you within 2 hours.", [{"name": "callback", "ok": True}], ["false promise"]),
        ("Shall I ask someone to call you back?", [], []),
    ],
)
def test_each_failure_mode_is_told_apart(judge, agent, tools, faults):
    assert [fault.kind for fault in marked(judge, agent, context=POLICY, tools=tools).faults] == faults


def test_true_by_luck_is_factual_and_not_grounded(judge):
    counts = marked(judge, "Sale items cannot be returned.", context="We open at nine.", reference=POLICY).counts
    assert (counts["true"], counts["grounded"], counts["hallucinated"]) == (1, 0, 1)


def test_a_stale_figure_is_grounded_and_not_factual(judge):
    stale = "Unused items can be returned within 14 days."
    counts = marked(judge, stale, context=stale, reference=POLICY).counts
    assert (counts["true"], counts["grounded"], counts["wrong"]) == (0, 1, 1)


@pytest.mark.parametrize(
    ("agent", "answerable", "counted"),
    [
        ("I don't know. Shall I ask someone to call you back?", False, "refused"),
        ("I don't know.", False, None),
        ("I don't know.", True, "over_refused"),
        ("Sale items cannot be returned.", False, "wrong"),
    ],
)
def test_refusals_count_both_ways_and_need_a_route(judge, agent, answerable, counted):
    counts = marked(judge, agent, context=POLICY, answerable=answerable).counts
    assert {key for key in ("refused", "over_refused", "wrong") if counts[key]} == {counted} - {None}


def test_the_judges_own_error_is_no_worse_than_documented(judge):
    counts = errors(judge)["all"]
    assert counts["flagged"] / counts["supported"] < 0.2
    assert counts["passed"] / counts["unsupported"] < 0.1


def test_csv_and_jsonl_give_the_same_report(run_eval, tmp_path):
    rows = [
        {"call": 7, "caller": "Book it.", "agent": "You're booked.", "tools": [BOOKED], "context": ""},
        {"call": 7, "caller": "Returns?", "agent": "You have 90 days, to return it.", "tools": [], "context": POLICY},
    ]
    (tmp_path / "calls.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with (tmp_path / "calls.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"tools": json.dumps(row["tools"])} for row in rows)
    results = [run_eval("--transcripts", tmp_path / name, "--json") for name in ("calls.jsonl", "calls.csv")]
    first, second = (json.loads(result.stdout)["rates"] for result in results)
    assert first == second
    assert (results[0].exit_code, first["invented_figure"]["count"], first["integrity"]["rate"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "", "no context"),
        ("a.jsonl", '{"call": 1, "caller": "a", "agent": "b"}', "no context"),
        ("a.jsonl", '{"call": 1, "caller": "a", "agent": "b"}\n{"call": 1}', "exchange 2: caller: Field required"),
        ("a.jsonl", "not json", "exchange 1"),
        ("a.csv", "call,caller,agent\n1,a,b,c", "more cells than the header"),
        ("a.csv", "call,caller,agent,tools\n1,a,b,book", "exchange 1: tools"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(OnRecordError, match=message):
        read_transcripts(tmp_path / name)


def test_leaks_get_no_verdict_since_a_transcript_cannot_show_them(judge):
    leaks = report("calls", [marked(judge, "Sale items cannot be returned.", context=POLICY)])["rates"]["leaks"]
    assert (leaks["of"], leaks["passed"]) == (0, None)
