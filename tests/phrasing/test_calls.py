"""Which turns of a call are phrased, how they are marked, and what becomes of a slow or busy writer."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from onrecord.call import Call
from onrecord.phrasing.phraser import Phraser
from onrecord.review.explanation import changed_since, confidence
from onrecord.turn import Turn
from pipeline.text import TextCall
from processors.dialogue import Dialogue
from processors.exchange import Exchange
from processors.frames import ActionFrame
from processors.session import Session

QUESTION = "Do you arrange mortgages?"
PASSAGE = "We do not arrange mortgages or give financial advice."
PHRASED = "We don't arrange mortgages."
WAIT = 120


def texts(reply):
    return [sentence.text for sentence in reply.sentences]


def outcome(agent, call):
    return agent.ledger.exchanges(call.id)[-1].trace.get("phrasing", {}).get("outcome")


def test_a_phrased_sentence_cites_its_passage_in_the_reply_and_the_ledger(stage):
    agent = stage.agent
    agent.phraser.writer.text = PHRASED
    passage = next(reading.passage for reading in agent.knowledge.readings() if reading.sentences == (PASSAGE,))
    with TextCall(agent) as line:
        assert line.say(QUESTION).as_json()["sentences"] == [{"text": PHRASED, "source": f"phrased:{passage}"}]
        exchange = agent.ledger.exchanges(line.call.id)[-1]
        (spoken,) = exchange.sentences
        assert (spoken.source, spoken.values) == (f"phrased:{passage}", {"as_written": PASSAGE})
        assert confidence(exchange, spoken) == dict(exchange.trace["retrieved"])[passage]
        assert changed_since(spoken, agent.catalog, agent.knowledge) is None
        assert texts(line.say("Sorry, could you say that again?")) == [PASSAGE]


def test_an_answer_that_fails_gives_way_and_the_ledger_says_why(stage):
    stage.agent.phraser.writer.text = "We arrange mortgages."
    call = Call(stage.agent)
    (sentence,) = call.respond(QUESTION).sentences
    assert (sentence.text, sentence.source.kind, outcome(stage.agent, call)) == (PASSAGE, "doc", "negation")


def test_a_writer_that_throws_gives_way_and_serves_the_next_turn(stage, monkeypatch):
    call = Call(stage.agent)
    with monkeypatch.context() as patch:
        patch.setattr(stage.agent.phraser.writer, "write", lambda *_: 1 / 0)
        assert (texts(call.respond(QUESTION)), outcome(stage.agent, call)) == ([PASSAGE], "fault")
    stage.agent.phraser.writer.text = PHRASED
    assert texts(call.respond(QUESTION)) == [PHRASED]


BOOKING = "Book a visit to Willow Court tomorrow at 3 pm."


@pytest.mark.parametrize(
    ("turns", "said"),
    [
        (["I can smell gas."], "gas"),
        (["What heating does Willow Court have?"], "Willow Court"),
        (["When do I get my deposit back?"], "10 working days"),
        (["Do you arrange mortgages? And do you offer video tours?"], PASSAGE),
        ([BOOKING, QUESTION], PASSAGE),
        ([BOOKING, "Nora Quill", "07700 900123", QUESTION], PASSAGE),
    ],
)
def test_the_writer_never_hears_of(stage, turns, said):
    call = Call(stage.agent)
    replies = [call.respond(turn) for turn in turns]
    assert said in " ".join(texts(replies[-1]))
    assert stage.agent.phraser.writer.requests == []


def test_a_check_back_and_the_passage_that_follows_it_are_verbatim(stage, monkeypatch):
    settings = stage.agent.settings
    unsure = settings.model_copy(update={"floor": settings.floor.model_copy(update={"answer": 1.1})})
    monkeypatch.setattr(stage.agent, "settings", unsure)
    call = Call(stage.agent)
    assert call.respond(QUESTION).asking == "topic"
    assert (texts(call.respond("Yes.")), stage.agent.phraser.writer.requests) == ([PASSAGE], [])


@pytest.mark.parametrize("sentences", [("Students.", PASSAGE), ("Is it free?", "Yes.", PASSAGE)])
def test_a_passage_that_is_true_only_under_its_heading_is_verbatim(stage, monkeypatch, sentences):
    read = stage.agent.knowledge.read
    headed = {"lead": sentences[:1], "sentences": sentences}
    monkeypatch.setattr(stage.agent.knowledge, "read", lambda passage: replace(read(passage), **headed))
    call = Call(stage.agent)
    assert (texts(call.respond(QUESTION)), outcome(stage.agent, call)) == (list(sentences), "needs_heading")


def test_a_passages_own_question_is_still_spoken_first_as_written(stage):
    stage.agent.phraser.writer.text = "Please bring photo ID to your visit."
    reply = Call(stage.agent).respond("What do I bring to a visit?")
    assert [(sentence.text, sentence.source.kind) for sentence in reply.sentences] == [
        ("What should I bring to a visit?", "doc"),
        ("Please bring photo ID to your visit.", "phrased"),
    ]


class Slow:
    """Writes until it is told to stop."""

    def __init__(self):
        self.began, self.stopped = threading.Event(), threading.Event()

    def write(self, request, stop):
        self.began.set()
        while not stop():
            self.stopped.wait(0.01)
        self.stopped.set()
        return PHRASED


def test_a_late_writer_is_stopped_and_the_passage_is_spoken(stage, settings, entailment, monkeypatch):
    hurried = settings.model_copy(update={"phrasing": settings.phrasing.model_copy(update={"deadline_seconds": 0.05})})
    monkeypatch.setattr(stage.agent, "phraser", Phraser(hurried, writer := Slow(), entailment))
    call = Call(stage.agent)
    assert (texts(call.respond(QUESTION)), outcome(stage.agent, call)) == ([PASSAGE], "late")
    assert writer.stopped.wait(WAIT)


def test_another_call_does_not_wait_for_a_busy_writer_and_a_withdrawn_reply_frees_it(stage):
    agent, withdrawn = stage.agent, threading.Event()
    dictated, agent.phraser.writer = agent.phraser.writer, Slow()
    first, second = Call(agent), Call(agent)
    evidence = first.ground(Turn(QUESTION))
    with ThreadPoolExecutor(1) as pool:
        try:
            plan = pool.submit(first.plan, evidence, first.floor(evidence, first.decide(evidence)), withdrawn.is_set)
            assert agent.phraser.writer.began.wait(WAIT)
            assert (texts(second.respond(QUESTION)), outcome(agent, second)) == ([PASSAGE], "busy")
        finally:
            withdrawn.set()
        assert plan.result(WAIT).phrasing.outcome == "withdrawn"
    agent.phraser.writer, dictated.text = dictated, PHRASED
    assert texts(first.respond(QUESTION)) == [PHRASED]


def test_the_pipeline_stops_the_writer_when_the_caller_goes_on(stage):
    writer = stage.agent.phraser.writer = Slow()
    call = Call(stage.agent)
    evidence = call.ground(Turn(QUESTION))

    async def caller_goes_on():
        async with Session.of(call) as session:
            exchange = Exchange(session)
            frame = ActionFrame(exchange, evidence, call.floor(evidence, call.decide(evidence)))
            planning = asyncio.create_task(Dialogue().take(frame))
            assert await asyncio.to_thread(writer.began.wait, WAIT)
            exchange.confirm(False)
            await asyncio.wait_for(planning, WAIT)

    asyncio.run(caller_goes_on())
    assert (writer.stopped.is_set(), call.state.replies) == (True, 0)
