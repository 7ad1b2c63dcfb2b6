import sqlite3

import pytest


def count(agent, where):
    with sqlite3.connect(agent.settings.folder / "catalog.sqlite") as database:
        return database.execute(f"SELECT count(*) FROM listings WHERE status = 'available' AND {where}").fetchone()[0]


CRITERIA = [
    ("to buy", "\"transaction\" = 'buy'"),
    ("that is a bungalow", "type = 'bungalow'"),
    ("in Sandwater", "city = 'Sandwater'"),
    ("in the Old Town", "district = 'Old Town'"),
    ("of at least 80 square metres", "floor_area >= 80"),
    ("under 50 square metres", "floor_area < 50"),
    ("with a living room over 30 square metres", "living_room_area > 30"),
    ("with a garden area of at least 100 square metres", "garden_area >= 100"),
    ("with four rooms", "rooms = 4"),
    ("with two bedrooms", "bedrooms = 2"),
    ("with two bathrooms", "bathrooms = 2"),
    ("on the second floor", "floor = 2"),
    ("under 1,150 a month", "rent < 1150"),
    ("up to 1,150 a month", "rent <= 1150"),
    ("over 300,000 pounds", "price > 300000"),
    ("with a service charge under 60 pounds", "charges < 60"),
    ("with a deposit below 1000", "deposit < 1000"),
    ("with council tax under 1500", "property_tax < 1500"),
    ("that is furnished", "furnished = 'yes'"),
    ("that is not furnished", "furnished = 'no'"),
    ("that takes pets", "pets_allowed = 'yes'"),
    ("with a lift", "lift = 'yes'"),
    ("with parking", "parking = 'yes'"),
    ("with a balcony", "balcony = 'yes'"),
    ("with a garden", "garden = 'yes'"),
    ("with a cellar", "cellar = 'yes'"),
    ("with wheelchair access", "wheelchair_access = 'yes'"),
    ("with a dishwasher", "appliances LIKE '%dishwasher%'"),
    ("facing south", "exposure = 'south'"),
    ("with energy class C or better", "energy_class <= 'C'"),
    ("built before 1950", "year_built < 1950"),
    ("with electric heating", "heating = 'electric'"),
]


@pytest.mark.parametrize(("wish", "where"), CRITERIA)
def test_each_criterion_gives_the_true_total(caller, wish, where):
    total = count(caller.agent, where)
    assert 0 < total < 22
    assert caller.says(f"I'm looking for a place {wish}.").total == total
    assert f"I found {total} listing" in caller.text


def test_criteria_add_up_and_can_be_corrected_dropped_and_cleared(caller):
    renting = "\"transaction\" = 'rent'"
    assert caller.says("I want somewhere to rent.").total == count(caller.agent, renting)
    assert caller.says("With two bedrooms.").total == count(caller.agent, f"{renting} AND bedrooms = 2")
    assert caller.says("Make that one.").total == count(caller.agent, f"{renting} AND bedrooms = 1")
    assert caller.says("Forget the bedrooms.").total == count(caller.agent, renting)
    assert caller.says("Let's start over.", "Any houses?").total == count(caller.agent, "type = 'house'")


def test_many_matches_get_a_narrowing_question(caller):
    caller.says("Show me your flats.")
    assert caller.text.endswith(("rent or buy?", "buy or rent?"))


def test_no_match_names_what_to_relax_and_a_yes_relaxes_it(caller):
    assert caller.says("I want to rent a house in Oakbridge for under 500 a month.").total == 0
    assert 'leave out "under £500 a month"' in caller.text
    assert caller.says("Yes.").total == count(caller.agent, "rent > 0 AND type = 'house' AND city = 'Oakbridge'")


def test_a_misheard_figure_is_said_back(caller):
    caller.says("A flat for up to fifty hundred a month.")
    assert "£5,000 a month" in caller.text


def test_a_wish_that_no_field_covers_is_not_silently_dropped(caller):
    caller.says("I need a two bedroom flat with a sauna.")
    assert "couldn't search on all of that" in caller.text


@pytest.mark.parametrize(
    ("pointer", "item"),
    [("the second one", 1), ("the last one", -1), ("the cheaper one", "cheap"), ("the one on Mill Street", "AF102")],
)
def test_a_match_is_picked_by_place_price_or_address(caller, pointer, item):
    caller.says("A flat to rent in the Old Town.")
    shown = caller.call.state.shown
    cheapest = min(shown, key=lambda reference: caller.agent.catalog.details(reference).values["rent"].value)
    wanted = shown[item] if isinstance(item, int) else cheapest if item == "cheap" else item
    reply = caller.says(f"Which floor is {pointer} on?")
    assert len(shown) > 1 and (reply.item, list(reply.fields)) == (wanted, ["floor"])


@pytest.mark.parametrize("ending", ["cheaper?", "the cheapest?", "bigger", "more expensive?"])
def test_which_one_is_needs_no_apostrophe(demo, dial, ending):
    replies = [dial(demo).says("A house to rent in Oakbridge.", f"Which {one} {ending}") for one in ("ones", "one's")]
    assert replies[0].sentences == replies[1].sentences


def test_a_question_after_a_few_matches_is_answered_for_each(caller):
    caller.says("A house to rent in Oakbridge.", "Are pets allowed?")
    assert "Rose Cottage" in caller.text and "Maple House" in caller.text


def test_asking_for_anything_leaves_the_item_in_focus_for_a_search(caller):
    reply = caller.says("Tell me about Willow Court.", "Anything with parking?")
    assert reply.total == count(caller.agent, "parking = 'yes'")


def test_a_price_put_to_the_agent_is_not_taken_for_a_budget(caller):
    assert caller.says("A house to rent in Oakbridge.", "It's 900 a month, right?").total is None
    assert "£1,250" in caller.text and "900" not in caller.text


def test_cheapest_largest_and_anything_else(caller):
    caller.says("What's the cheapest place to rent?")
    assert "Puffin Studio" in caller.text
    caller.says("Anything else?")
    assert "Primrose Studio" in caller.text and "Puffin Studio" not in caller.text
    caller.says("And the largest?")
    assert "Maple House" in caller.text


def test_the_screen_is_mentioned_only_where_there_is_one(demo, dial):
    for screen in (True, False):
        reply = dial(demo, screen=screen).says("A flat to rent in the Old Town.")
        assert any(sentence.needs_cards for sentence in reply.sentences) == bool(reply.cards) == screen
