from datetime import date, time
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.catalog.values import plain
from onrecord.hearing.consent import hear_yes
from onrecord.hearing.ear import Expecting

MONDAY = date(2027, 3, 1)


def hear(agent, text, **expecting):
    return agent.ear.hear(text, MONDAY, Expecting(**expecting))


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("tomorrow suits me", (3, 2)),
        ("the day after tomorrow", (3, 3)),
        ("Thursday", (3, 4)),
        ("next Tuesday", (3, 9)),
        ("Sunday next week", (3, 14)),
        ("Monday", (3, 8)),
        ("a week on Friday", (3, 12)),
        ("in three days", (3, 4)),
        ("the twenty-first", (3, 21)),
        ("the 2nd of next month", (4, 2)),
        ("February third", (2028, 2, 3)),
        ("Wednesday the tenth of March", (3, 10)),
        ("05/04", (4, 5)),
        ("not Tuesday, Wednesday", (3, 3)),
        ("Friday instead of Thursday", (3, 5)),
        ("Tuesday, sorry, I mean Saturday", (3, 6)),
        ("may I come on the 9th", (3, 9)),
    ],
)
def test_a_day_is_resolved(demo, text, day):
    assert hear(demo, text, asking="date").when.day == date(*(2027, *day)[-3:])


@pytest.mark.parametrize("text", ["the fiftieth", "February 30th", "Monday the 5th", "at 25:00", "31/31"])
def test_an_impossible_day_or_time_is_not_guessed(demo, text):
    when = hear(demo, text, asking="date").when
    assert (when.impossible, when.day, when.at) == (True, None, None)


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("three", "15:00"),
        ("ten thirty", "10:30"),
        ("half past two", "14:30"),
        ("quarter to five", "16:45"),
        ("at 11 a.m.", "11:00"),
        ("12 pm", "12:00"),
        ("noon", "12:00"),
        ("4.15pm", "16:15"),
        ("16:00", "16:00"),
        ("nine o'clock in the morning", "09:00"),
        ("in the evening, at eight", "20:00"),
    ],
)
def test_a_time_is_resolved(demo, text, at):
    assert hear(demo, text, asking="time").when.at == time.fromisoformat(at)


@pytest.mark.parametrize(
    ("text", "criteria"),
    [
        ("two bedrooms", {("bedrooms", "=", 2)}),
        ("a for bedroom place", {("bedrooms", "=", 4)}),
        ("to rent and fare haven", {("transaction", "in", ("rent",)), ("city", "in", ("Fairhaven",))}),
        ("three or more beds", {("bedrooms", ">=", 3)}),
        ("two or three bedrooms", {("bedrooms", ">=", 2), ("bedrooms", "<=", 3)}),
        ("two bedrooms, no, three bedrooms", {("bedrooms", "=", 3)}),
        ("under fifteen hundred a month", {("rent", "<", 1500)}),
        ("I can't go over twelve fifty", {("rent", "<=", 1250)}),
        ("my budget is £1,200", {("rent", "<=", 1200)}),
        ("up to 300k", {("price", "<=", 300000)}),
        ("below half a million", {("price", "<", 500000)}),
        ("between two and three hundred thousand", {("price", ">=", 200000), ("price", "<=", 300000)}),
        ("at least sixty square metres", {("floor_area", ">=", 60)}),
        ("a living room of over 25 m²", {("living_room_area", ">", 25)}),
        ("on the ground floor", {("floor", "=", 0)}),
        ("not on the third floor", {("floor", "!=", 3)}),
        ("built after 2000", {("year_built", ">", 2000)}),
        ("unfurnished", {("furnished", "=", False)}),
        ("without a garden but with parking", {("garden", "=", False), ("parking", "=", True)}),
        ("anywhere but the centre", {("district", "not_in", ("Centre",))}),
        ("in Fairhaven or Oakbridge", {("city", "in", ("Fairhaven", "Oakbridge"))}),
        ("in Oak Bridge", {("city", "in", ("Oakbridge",))}),
        ("energy class B or better", {("energy_class", "in", ("A", "B"))}),
        ("an apartment for sale", {("type", "in", ("flat",)), ("transaction", "in", ("buy",))}),
        ("with a dishwasher", {("appliances", "in", ("dishwasher",))}),
        ("available by the first of April", {("available_from", "<=", "2027-04-01")}),
        ("a service charge under 50 pounds", {("charges", "<", 50)}),
        ("I have two children", set()),
    ],
)
def test_criteria(demo, text, criteria):
    heard = hear(demo, text).wishes.criteria
    assert {(c.column, c.test, c.value if isinstance(c.value, tuple) else plain(c.value)) for c in heard} == criteria


@pytest.mark.parametrize(
    "text",
    [
        "Willow Court",
        "willow court's rent",
        "reference AF101",
        "A F one oh one",
        "14 Castle Road",
        "Willo Cort",
        "Wilow Caught",
    ],
)
def test_an_item_is_known_by_name_reference_address_or_sound(demo, text):
    assert hear(demo, f"Tell me about {text}").items == (("AF101",),)


@pytest.mark.parametrize("text", ["Willow Heights", "Gadsby Court", "reference AF199", "99 Badger Lane"])
def test_a_name_that_only_resembles_one_is_a_stranger(demo, text):
    heard = hear(demo, f"What is the rent at {text}?")
    assert (heard.items, heard.stranger) == ((), True)


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("nineteen dollars and fifty cents", "19.5"),
        ("$49.95", "49.95"),
        ("forty pounds", "40"),
        ("twelve fifty", "12.5"),
    ],
)
def test_money_keeps_its_cents(demo, text, amount):
    assert hear(demo, text).amounts == (Decimal(amount),)


YESES = [
    "Yes.",
    "yep, go for it",
    "That's spot on, cheers.",
    "Sure thing.",
    "Okay.",
    "Please book it.",
    "All correct, thanks!",
    "That'll do nicely.",
    "Lovely, that suits me.",
    "Absolutely.",
    "Yes, that's what I asked for.",
    "Okay, I'm fine with that.",
    "Correct, that is it.",
    "That's the right time.",
    "Sounds like a good plan.",
]
NOT_YESES = [
    "No.",
    "Yes, but not Tuesday.",
    "Yes if it's free.",
    "I suppose so.",
    "Maybe.",
    "Is that right?",
    "Right?",
    "Thank you.",
    "Okay, wait.",
    "Yes, on Friday.",
    "Yes, at one.",
    "That's not right.",
    "I'm good, thanks.",
    "I'll confirm.",
    "Yeah, right.",
    "Yes, can we make it later?",
    "Okay, what time was that?",
    "Sure, let me ask my partner.",
    "Would that work?",
    "Mm-hm.",
    "Okay, is it furnished?",
    "Yes. Actually no.",
    "Goodbye.",
    "I have to work.",
    "I work that day.",
    "Please correct the date.",
    "Correct that.",
    "I want the right time.",
    "Get the details right.",
    "Just to be sure.",
    "Confirm the time, please.",
    "you sure",
    "I'm okay.",
    "Have a good day.",
    "Sure, fix the date.",
    "Okay, I have a booking then.",
    "Yes, is there another day?",
    "",
]


@pytest.mark.parametrize("text", YESES)
def test_a_clean_yes(demo, text):
    assert hear_yes(demo.ear.utterance(text))


@pytest.mark.parametrize("text", NOT_YESES)
def test_anything_else_is_not_a_yes(demo, text):
    assert hear_yes(demo.ear.utterance(text)) is None


@given(
    yes=st.sampled_from(YESES),
    doubt=st.sampled_from(
        ["no", "not", "but", "wait", "maybe", "Tuesday", "at 4", "unless", "later", "cancel", "don't"]
    ),
    position=st.integers(0, 6),
)
def test_one_word_of_doubt_anywhere_spoils_a_yes(demo, yes, doubt, position):
    words = yes.split()
    assert hear_yes(demo.ear.utterance(" ".join([*words[:position], doubt, *words[position:]]))) is None
