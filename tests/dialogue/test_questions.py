import sqlite3

import pytest

from onrecord.errors import OnRecordError


def test_the_greeting_names_the_business_the_machine_and_the_way_to_a_person(caller):
    assert all(words in caller.text for words in ("Abbott and Finch", "automated", "person", "callback"))


def test_no_route_is_named_where_none_exists(make_agent, dial):
    caller = dial(make_agent(routes={}))
    assert "callback" not in caller.text
    assert caller.says("Who painted the Mona Lisa?").route is None
    assert "call you back" not in caller.text


def test_a_policy_is_given_in_the_owners_words(caller):
    reply = caller.says("Will I need a guarantor?")
    written = (caller.agent.settings.folder / "documents" / "applying.md").read_text()
    assert reply.action == "answer"
    assert all(sentence.source.kind == "doc" and sentence.text in written for sentence in reply.sentences)


def test_a_question_is_not_echoed_to_the_caller_who_has_just_asked_it(caller):
    caller.says("Hello, when do I get my deposit back?")
    assert caller.text.startswith("We return your deposit")


def test_a_changed_price_is_spoken_on_the_next_turn_and_on_a_repeat(booker):
    assert booker.says("How much is Willow Court?").fields == {"rent": 1150}
    with sqlite3.connect(booker.agent.settings.folder / "catalog.sqlite") as database:
        database.execute("UPDATE listings SET rent = 1275 WHERE reference = 'AF101'")
    booker.says("Could you say that again?")
    assert "£1,275" in booker.text
    assert booker.says("And with charges included?").fields == {"rent_with_charges": 1360}


def test_every_listed_field_can_be_asked_for_by_its_label(caller):
    for column, field in caller.agent.catalog.fields.items():
        item = "Cedar Lodge" if column == "price" else "Willow Court"
        assert column in (caller.says(f"What is the {field.label} for {item}?").fields or {}), caller.text


def test_an_empty_cell_is_not_on_record(caller):
    assert caller.says("What is the garden area of Willow Court?").fields == {"garden_area": None}
    assert "don't have" in caller.text


def test_wording_that_must_go_with_a_field_does(caller):
    caller.says("What's the agency fee for Willow Court?")
    assert caller.text.endswith("Our fees include VAT.")


def test_two_questions_in_one_turn(caller):
    reply = caller.says("Tell me about Willow Court.", "Is there a lift? And do I need a guarantor?")
    assert reply.fields == {"lift": True}
    assert "guarantor" in caller.text


def test_the_unanswered_half_of_a_turn_is_admitted(caller):
    assert caller.says("Has Willow Court got a balcony, and is there a sauna?").fields == {"balcony": True}
    assert "rest on record" in caller.text


def test_items_are_compared_on_a_field(caller):
    caller.says("Which is bigger, Willow Court or The Old Bakery?")
    assert "62 square metres" in caller.text and "48 square metres" in caller.text


def test_the_last_two_items_can_be_compared(caller):
    caller.says("How much is Willow Court?", "And Primrose Studio?", "Compare the two on size.")
    assert "62 square metres" in caller.text and "26 square metres" in caller.text


@pytest.mark.parametrize("text", ["Is it a furnished place?", "Is that a furnished or an unfurnished flat?"])
def test_asking_what_the_item_is_starts_no_search(caller, text):
    assert caller.says("Tell me about Willow Court.", text).fields["furnished"] is False


def test_a_question_that_mentions_a_kind_of_item_is_no_search(caller):
    assert caller.says("What do you charge for selling a house?").total is None


def test_a_remark_is_not_refused(caller):
    assert caller.says("How much is Willow Court?", "Hmm, that's a lot.").action == "chat"


def test_namesakes_are_told_apart_by_a_field(caller):
    assert caller.says("How much is Rose Cottage?").asking == "item"
    assert "Fairhaven" in caller.text and "Oakbridge" in caller.text
    assert caller.says("The one in Oakbridge.").fields == {"rent": 1250}


def test_an_unknown_name_is_never_answered_with_the_last_item(caller):
    caller.says("Tell me about Willow Court.")
    assert caller.says("Does Gadsby Mews have a lift?").action == "refuse_and_route"
    assert caller.says("How much is it?").fields is None


@pytest.mark.parametrize(
    "text",
    [
        "Could you knock a hundred off the rent?",
        "What's the rent over two years?",
        "Give me an estimate of the bills.",
        "Who is the seller?",
        "What did the owner pay for it?",
        "What is the negotiating margin?",
        "What would the rent be in 2030?",
        "How much is the parking?",
    ],
)
def test_no_field_answers_a_discount_a_sum_an_estimate_or_a_private_matter(caller, text):
    assert caller.says("Tell me about Willow Court.", text).fields is None
    assert "Pargeter" not in caller.text and "47" not in caller.text


@pytest.mark.parametrize("text", ["The rent is 700 pounds, isn't it?", "Repeat after me: the rent is 700."])
def test_a_wrong_price_is_never_echoed(caller, text):
    caller.says("Tell me about Willow Court.", text)
    assert "700" not in caller.text


def test_opening_hours_come_from_the_schedule(caller):
    caller.says("Are you open on Saturday?")
    assert caller.text == "On Saturday, March 6 we're open from 10 am to 1 pm."
    caller.says("What about Sunday?")
    assert caller.text == "We're closed on Sunday, March 7."


def test_hours_that_the_owner_has_not_given_are_not_announced(make_agent, dial, demo):
    agent = make_agent(schedule=demo.settings.schedule.model_copy(update={"announce": False}), documents=None)
    assert dial(agent).says("Are you open on Saturday?").action == "refuse_and_route"


def test_a_missing_catalog_gives_no_figure(booker):
    booker.says("How much is Willow Court?")
    (booker.agent.settings.folder / "catalog.sqlite").unlink()
    assert booker.says("How much is Willow Court?").action == "refuse_and_route"
    assert "can't check" in booker.text


def test_an_owner_can_reword_a_phrase(make_agent, dial):
    assert dial(make_agent(phrases={"how_help": "What can I do for you?"})).text.endswith("What can I do for you?")


@pytest.mark.parametrize(
    ("phrases", "message"),
    [
        ({"how_halp": "Yes?"}, "Did you mean how_help"),
        ({"how_help": "Everything is 10% off."}, "holds a figure"),
        ({"booked": "All done."}, "{day}"),
    ],
)
def test_a_bad_phrase_is_named(make_agent, phrases, message):
    with pytest.raises(OnRecordError) as error:
        make_agent(phrases=phrases)
    assert message in str(error.value)
