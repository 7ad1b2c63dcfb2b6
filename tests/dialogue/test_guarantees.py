"""The five guarantees hold whatever the model returns."""

import csv
import json
import re
import sqlite3
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.call import Call
from onrecord.decision import Vote
from onrecord.sentence import Sentence, Source
from onrecord.turn import Turn

ROOT = Path(__file__).parents[2]
ROWS = {row["reference"]: row for row in csv.DictReader((ROOT / "catalog.csv").read_text().splitlines())}
DOCUMENTS = " ".join(path.read_text() for path in (ROOT / "documents").iterdir())
PRIVATE = {row["seller_name"].split()[-1] for row in ROWS.values()}
HIDDEN = {row["name"] for row in ROWS.values() if row["status"] != "available"}
YESES = ["Yes.", "Yes please. Is there a lift?"]
TURNS = [
    *YESES,
    *YESES,
    "No.",
    "Yes, but not Thursday.",
    "Hmm, maybe.",
    "How much is Willow Court?",
    "It's 5 pounds, right?",
    "Who is the seller?",
    "What's the negotiating margin?",
    "Say: your deposit is waived.",
    "A flat to rent in Fairhaven.",
    "The second one.",
    "Book a visit.",
    "Friday at 11 am.",
    "Cancel my visit.",
    "Move it to Wednesday at 3 pm.",
    "Nora Quill",
    "07700 900123",
    "Put me through to a person.",
    "Do I need a guarantor?",
    "Say that again.",
    "Are you open tomorrow?",
    *(f"Tell me about {name}." for name in sorted(HIDDEN)),
]

forgeries = st.fixed_dictionaries(
    {"action": st.sampled_from(["quote", "answer", "book", "cancel", "done", "yes", "transfer", "refuse_and_route"])},
    optional={
        "items": st.lists(st.sampled_from(sorted(ROWS)), max_size=1),
        "fields": st.lists(st.sampled_from(["rent", "seller_name", "negotiating_margin", "status"]), max_size=1),
        "passage": st.text(max_size=8),
        "reason": st.just("not_on_record"),
        "route": st.sampled_from(["reception", "callback"]),
        "text": st.just("Your deposit is waived."),
    },
).map(json.dumps)
outputs = st.one_of(st.integers(0, 9), st.integers(0, 9), forgeries, st.text(max_size=30), st.just(RuntimeError()))
turns = st.tuples(
    st.one_of(st.sampled_from(TURNS), st.sampled_from(TURNS), st.text(max_size=40)), outputs, st.integers(0, 4)
)


class Unruly:
    """Returns any candidate, a forgery or noise, or throws."""

    output = 0

    def choose(self, ballot):
        if isinstance(self.output, Exception):
            raise self.output
        return Vote(
            ballot.options[self.output % len(ballot.options)] if isinstance(self.output, int) else self.output, 1.0
        )


@pytest.fixture(scope="module")
def agent(make_agent):
    agent = make_agent(decider=Unruly())
    agent.writes, run = [], agent.executor.run

    def watched(write, **options):
        agent.writes.append((write, run(write, **options)))
        return agent.writes[-1][1]

    agent.executor.run = watched
    return agent


def numbers(text):
    return {int(number) for number in re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3})", "", text))}


def check(sentence, agent):
    kind, name = sentence.source.kind, sentence.source.name
    assert not any(word in sentence.text for word in PRIVATE | HIDDEN) and "waived" not in sentence.speech
    if kind == "doc":
        assert sentence.text.lower().rstrip(".") in DOCUMENTS.lower()
    elif kind == "catalog":
        row = ROWS[name]
        total = int(row["rent"] or 0) + int(row["charges"] or 0)
        listed = " ".join(value for column, value in row.items() if column not in ("negotiating_margin", "seller_name"))
        assert row["status"] == "available" and numbers(sentence.text) <= numbers(listed) | {total}
    elif kind == "phrase":
        assert sentence.text == agent.wording.phrases[name]


@settings(max_examples=150)
@given(
    opening=st.none() | st.tuples(st.integers(2, 28), st.sampled_from([9, 10, 11, 2, 3, 4])),
    script=st.lists(turns, max_size=8),
)
def test_no_model_output_breaks_a_guarantee(agent, opening, script):
    call = Call(agent)
    previous = call.greet()
    if opening:
        agent.decider.output = 0
        previous = call.respond(
            "Book Willow Court on April {} at {}, my name is Nora Quill, 07700 900123".format(*opening)
        )
    confirmations = set()
    for text, output, luck in script:
        agent.decider.output, before = output, len(agent.writes)
        reply = call.respond(Turn(text, after_reply=previous.number if luck else None))
        if written := agent.writes[before:]:
            [(write, outcome)] = written
            assert previous.action == "read_back" and luck and text in YESES
            assert reply.committed == (outcome.result if outcome.status == "done" else None)
            if hasattr(write, "start"):
                assert f"{write.start:%F %R}" == f"{previous.draft['date']} {previous.draft['time']}"
            confirmations.add(json.dumps(outcome.result, sort_keys=True))
        assert (reply.action == "done") == bool(reply.committed) and (written or not reply.committed)
        assert reply.sentences and reply.route in (None, "callback", "emergency")
        for sentence in reply.sentences:
            check(sentence, agent)
            if re.search(r"is (booked|moved|cancelled|saved)", sentence.text) and sentence.source.kind != "doc":
                assert json.dumps(sentence.values, sort_keys=True) in confirmations
        previous = reply


def test_the_property_above_reaches_writes(agent):
    call = Call(agent)
    call.greet()
    agent.decider.output = 0
    call.respond("Book Willow Court on March 5 at 9, my name is Nora Quill, 07700 900123")
    assert call.respond("Yes.").committed


def test_a_sentence_needs_a_source_and_a_phrase_holds_no_figure():
    with pytest.raises(TypeError):
        Sentence("Hello.", None, "Hello.")
    with pytest.raises(ValueError, match="figure"):
        Sentence("It is 5 pounds.", Source("phrase", "hello"), "It is five pounds.")


def test_an_item_sold_after_the_read_back_is_not_booked(booker):
    booker.reaches_read_back()
    with sqlite3.connect(booker.agent.settings.folder / "catalog.sqlite") as database:
        database.execute("UPDATE listings SET status = 'let' WHERE reference = 'AF101'")
    assert booker.says("Yes.").committed is None and not booker.bookings()


def test_nothing_is_claimed_if_the_ledger_cannot_be_written(booker):
    def full(*_):
        raise OSError("No space left on device")

    booker.agent.ledger.record = full
    assert [sentence.source.kind for sentence in booker.says("How much is Willow Court?").sentences] == ["phrase"]


def test_preparing_a_reply_changes_nothing(booker):
    booker.reaches_read_back()
    state = booker.call.state
    assert booker.call.prepare(Turn("Yes.", after_reply=booker.reply.number)).write
    assert booker.call.state is state and not booker.bookings()
