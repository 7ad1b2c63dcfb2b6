from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals.call_search import measure
from onrecord.errors import OnRecordError
from onrecord.review.exports import every_call
from onrecord.review.query import Query
from onrecord.settings import Settings
from onrecord.store.database import open_store
from onrecord.store.ledger import Ledger
from onrecord.turn import Reply, Turn

WORDS = ("garden", "garage", "lift", "cellar")


def test_calls_are_found_by_words_phone_and_outcome(business, owner, terminal):
    quote, reply = business.call("How much is the rent for Maple House?", caller="+44 7700 900111")
    refusal, _ = business.call("Do you sell marmalade?")
    booking, code = business.book(phone="07700 900222")
    emergency, _ = business.call("I can smell gas")
    for query, expected in [
        (Query(words=f"{reply.fields['rent']:.0f}"), [quote]),
        (Query(words="MAPLE houses"), [booking, quote]),
        (Query(words="maple marmalade"), []),
        (Query(words="natarajan"), [booking]),
        (Query(words=code), [booking]),
        (Query(phone="07700 900111"), [quote]),
        (Query(phone="0222"), [booking]),
        (Query(phone="07711 900111"), []),
        (Query(outcome="refused"), [refusal]),
        (Query(outcome="emergency"), [emergency]),
        (Query(outcome="booked", words="maple"), [booking]),
    ]:
        page = owner.get("/calls", params=vars(query)).text
        listing = terminal(business, *(f"--{key}={value}" for key, value in vars(query).items())).output
        for shown in (page, listing):
            assert [call for call in (emergency, booking, refusal, quote) if call in shown] == expected, query


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """Calls on either side of midnight in Auckland, recorded out of order."""
    agent = Settings(folder=tmp_path_factory.mktemp("agent"), name="x", timezone="Pacific/Auckland")
    ledger, made = Ledger(open_store(agent)), []
    for number in range(230):
        opened = datetime(2030, 1, 1, 11, tzinfo=UTC) + timedelta(days=number * 7 % 5, seconds=-(number % 2))
        said = {word for bit, word in enumerate(WORDS) if number >> bit + 1 & 1}
        ledger.open_call(str(number), "web", opened)
        ledger.record(str(number), Turn("x"), Reply(0, " ".join(said), "chat", ()), {}, opened)
        made.append((str(number), 2 + number * 7 % 5 - number % 2, said))
    return agent, ledger, made[::-1]


@settings(max_examples=60)
@given(st.sets(st.sampled_from(WORDS)), st.none() | st.integers(1, 4), st.none() | st.integers(4, 7))
def test_the_pages_of_a_search_hold_exactly_the_matching_calls(many, words, first, last):
    agent, ledger, made = many
    since, until = (f"2030-01-0{day}" if day else "" for day in (first, last))
    found = every_call(ledger, Query(" ".join(words), since=since, until=until).filter(agent))
    assert [c.id for c in found] == [c for c, day, said in made if words <= said and (first or 0) <= day <= (last or 9)]


@pytest.mark.parametrize(
    ("query", "remedy"),
    [
        (Query(words="%"), "1 to 12 words"),
        (Query(words=" ".join(map(str, range(13)))), "1 to 12 words"),
        (Query(phone="12"), "last 4 digits"),
        (Query(outcome="won"), "Choose from"),
        (Query(since="yesterday"), "2030-12-24"),
        (Query(until="9999-12-31"), "2030-12-24"),
        (Query(since="2030-02-01", until="2030-01-01"), "Swap"),
    ],
)
def test_a_bad_search_names_its_remedy(many, query, remedy):
    with pytest.raises(OnRecordError, match=remedy):
        query.filter(many[0])


def test_the_benchmark_searches_for_what_it_says():
    found = {name: count for name, count, _, _ in measure(300)}
    assert (found["an outcome"], found["a phone number"], found["common words that never meet"]) == (51, 1, 0)
