import re

import pytest

from onrecord.retrieval.terms import lexicon
from onrecord.review.answers import Answers
from onrecord.review.questions import group, refused_questions
from onrecord.store.refusals import Wording

BOATS = ["Do you have any moorings for a boat?", "Where could I moor my boat?", "Is there a boat mooring?"]
ANSWER = "Moorings are let by the harbour office, from £40 a week."
LONG = " ".join(f"We paint {kind} in a heated shed by the river." for kind in "ABCDEFGH")


def waiting(business):
    agent = business.agent
    return refused_questions(agent.store, agent.reranker, "en")


def said(business, question):
    return business.ask(question, "Yes.")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("documents", ['[documents]\npath = "documents"', ""], ids=["with documents", "catalog only"])
def test_a_refused_question_is_answered_on_the_next_call(new_business, documents):
    business = new_business(edit=lambda text: text.replace('[documents]\npath = "documents"', documents))
    owner, before = business.owner(), files(business.agent.settings.folder)
    for question in ("Do you sell marmalade?", BOATS[0], *BOATS):
        business.ask(question, "No.")
    boats, marmalade = waiting(business)
    assert (boats.times, boats.lead.question, len(boats.wordings), marmalade.times) == (4, BOATS[0], 3, 1)

    calls = len(business.agent.ledger.calls())
    page = owner.submit("/questions/answer", question=BOATS[0], answer=ANSWER, wording=[w.key for w in boats.wordings])
    assert page.text.count(ANSWER) == 3
    assert len(business.agent.ledger.calls()) == calls
    assert waiting(business) == [marmalade]
    assert all(ANSWER in said(business, question) for question in BOATS)
    assert ANSWER not in business.ask("Do you sell marmalade?", "No.")

    owner.submit("/questions/answer", question=BOATS[0], answer=ANSWER.replace("40", "45"))
    assert all("£45" in said(business, question) for question in BOATS)
    owner.submit("/questions/remove", question=BOATS[0])
    assert "harbour" not in said(business, BOATS[0]) + business.ask(BOATS[0], "No.")
    assert BOATS[0] in [question.lead.question for question in waiting(business)]
    assert files(business.agent.settings.folder) == before


def test_an_answer_cannot_restate_the_catalog(business, owner):
    question = "How much is the rent for Maple House?"
    page = owner.submit("/questions/answer", question=question, answer="The rent for Maple House is £5 a month.")
    assert "Does not get the answer" in page.text
    assert "£5 " not in said(business, question)
    owner.submit("/questions/remove", question=question)


@pytest.mark.parametrize("answer", ["", "...", "x" * 601, LONG])
def test_an_answer_that_cannot_be_spoken_whole_is_sent_back(business, owner, answer):
    page = owner.submit("/questions/answer", question="Do you paint boats?", answer=answer)
    assert (page.status_code, Answers(business.agent.settings).written()) == (400, {})
    assert re.search(r"<textarea.*>(.*)</textarea>", page.text)[1] == answer


def test_questions_that_sound_alike_but_differ_stay_apart(business):
    asked = ["When is check-in?", "When is check-out?", "What time is check-in?"]
    wordings = [Wording(text, text, 1, business.agent.now(), "call", 1) for text in asked]
    groups = group(wordings, business.agent.reranker, lexicon("en"))
    assert [[wording.key for wording in question.wordings] for question in groups] == [asked[::2], asked[1:2]]


def test_only_a_missing_record_makes_a_refused_question(business):
    before = waiting(business)
    for turn in ("Can I talk to a real person?", "I can smell gas"):
        assert business.call(turn)[1].action == "refuse_and_route"
    assert waiting(business) == before


def test_the_terminal_lists_answers_and_dismisses(new_business, terminal, monkeypatch):
    business = new_business()
    monkeypatch.setattr("models.loading.load_agent", lambda settings: business.agent)
    for question in (*BOATS, "Do you sell marmalade?"):
        business.ask(question, "No.")
    assert re.search(r"3 .*boat.*\n1 .*marmalade", terminal(business, "--refused").output)
    assert terminal(business, "--question", BOATS[1], "--answer", ANSWER).output.count(ANSWER) == 3
    assert terminal(business, "--question", "do you sell marmalade", "--dismiss").exit_code == 0
    assert waiting(business) == []
    assert "either --answer or --dismiss" in str(terminal(business, "--question", "What?").exception)
