import operator
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from onrecord.catalog.values import Amount, Criterion, Order
from onrecord.errors import OnRecordError, UnknownReference

HOMES = """ref,name,street,city,rent,charges,pets,extras,energy,free,status,margin
A,Ash,1 Mill Lane,Leeds,1000,50,yes,"pool, gym",C,2030-01-05,available,77
B,Birch,2 Mill Lane,LEEDS,from 800,50,no,gym,A,2030-03-01,Available,77
C,Cedar,,York,900-1200,25,,,D,,available,77
D,Damson,,York,350 a week,50,yes,pool,,2030-02-01,available,77
E,Elder,,Hull,on request,50,no,,B,,available,77
F,Fir,,,700 €,50,no,,B,,available,77
G,Gorse,9 Secret Way,Bath,10,50,yes,sauna,A,,SOLD.,77
"""
FIELDS = """street = { type = "text", identifies = true }
city = { type = "choice" }
rent = { type = "money", per = "month" }
charges = { type = "money", per = "month" }
total = { type = "money", formula = "rent + charges" }
yearly = { type = "money", per = "year", formula = "total * 12" }
pets = { type = "yes_no" }
extras = { type = "list" }
energy = { type = "choice", ranked = ["A", "B", "C", "D"] }
free = { type = "date" }
"""


@pytest.fixture
def homes(open_catalog):
    return open_catalog(HOMES, FIELDS, 'hide = { status = ["sold"] }')


def amount(value, **more):
    return Amount(Decimal(value), **more)


def found(catalog, *criteria, **options):
    matches = catalog.search([Criterion(*criterion) for criterion in criteria], limit=99, **options)
    assert matches.total == matches.returned
    return "".join(item.reference for item in matches.items)


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        (("rent", "<", amount(1000)), "BC"),
        (("rent", "<=", amount(1000)), "ABC"),
        (("rent", "<", amount(400)), ""),
        (("rent", ">", amount(1100)), "CD"),
        (("rent", "=", amount(1100)), "C"),
        (("rent", "=", amount(350, per="week")), "D"),
        (("rent", "<", amount(200, per="week")), "B"),
        (("rent", "<", amount(1000, currency="EUR")), "F"),
        (("city", "in", ("leeds", "Hull")), "ABE"),
        (("city", "not_in", ("Leeds",)), "CDE"),
        (("pets", "=", False), "BEF"),
        (("pets", "!=", True), "BEF"),
        (("extras", "in", ("pool",)), "AD"),
        (("extras", "not_in", ("pool",)), "B"),
        (("free", "<=", date(2030, 2, 1)), "AD"),
    ],
)
def test_a_criterion_keeps_qualifiers_and_skips_empty_cells(homes, criterion, expected):
    assert found(homes, criterion) == expected


def test_order_paging_and_facets(homes):
    assert found(homes, order=Order("rent")) == "BCADEF"
    assert found(homes, order=Order("rent", descending=True)) == "DCABEF"
    assert found(homes, order=Order("energy")) == "BEFACD"
    assert found(homes, order=Order("rent"), among=["a", "C", "G"]) == "CA"
    page = homes.search([], Order("rent"), limit=2, offset=2)
    assert (page.total, [item.name for item in page.items]) == (6, ["Ash", "Damson"])
    facets = homes.facets([Criterion("pets", "=", True)], ["city", "extras"])
    assert facets == {"city": {"Leeds": 1, "York": 1}, "extras": {"pool": 2, "gym": 1}}


def test_a_sum_keeps_its_qualifiers(homes):
    month = {"per": "month", "currency": "USD"}
    assert [item.values["total"] for item in homes.items()] == [
        amount(1050, **month),
        amount(850, bound="from", **month),
        amount(925, high=Decimal(1225), **month),
        amount("1566.67", bound="about", **month),
        None,
        None,
    ]
    assert homes.details("B").values["yearly"] == amount(10200, bound="from", per="year", currency="USD")


def test_arithmetic_that_cannot_be_stated_is_empty(open_catalog):
    content = "ref,name,a,Size m\nA,A,0.1,0.2\nB,B,from 9,from 2\nC,C,9,0\nD,D,9,up to 2\nE,E,9 a week,2\n"
    fields = """a.type = "number"
    "Size m".type = "number"
    less = { type = "number", formula = "a - {size m}" }
    each = { type = "number", formula = "a / size_m" }"""
    results = [(item.values["less"], item.values["each"]) for item in open_catalog(content, fields).items()]
    assert results == [
        (amount("-0.1"), amount("0.5")),
        (None, None),
        (amount(9), None),
        (amount(7, bound="from"), amount("4.5", bound="from")),
        (None, None),
    ]


def test_a_weekly_price_is_not_compared_with_prices_of_no_known_period(open_catalog):
    catalog = open_catalog("ref,name,rent\nA,A,900\nB,B,1500\nC,C,350 a week\n")
    assert found(catalog, ("rent", "<", amount(1000))) == "A"
    assert found(catalog, ("rent", "<", amount(1600, per="month"))) == "ABC"


def test_unlisted_columns_and_hidden_rows_are_out_of_reach(homes):
    everything = repr([*homes.items(), homes.directory()])
    assert not any(secret in everything for secret in ("77", "available", "Bath", "sauna", "Secret"))
    assert homes.directory().aliases["A"] == ("1 Mill Lane",)
    with pytest.raises(UnknownReference):
        homes.details("G")
    for column in ("margin", "status"):
        with pytest.raises(OnRecordError, match="not a listed field"):
            homes.search([Criterion(column, ">", amount(1))])
        with pytest.raises(OnRecordError, match="not a listed field"):
            homes.search([], Order(column))
        with pytest.raises(OnRecordError, match="not a listed field"):
            homes.facets([], [column])


def test_the_row_rule_is_live_and_may_hide_everything(homes, save, tmp_path):
    directory = homes.directory()
    save(tmp_path / "items.csv", HOMES.replace("available", "sold"))
    assert found(homes) == "B"
    assert homes.directory() is not directory
    save(tmp_path / "items.csv", HOMES.lower().replace("available", "sold"))
    assert found(homes, ("rent", "<", amount(1)), ("city", "in", ("York",)), order=Order("rent")) == ""


def test_a_hidden_row_still_settles_its_column(open_catalog):
    content = "ref,name,free,sold\nA,A,03/04/2030,n\nB,B,25/12/2030,y\n"
    catalog = open_catalog(content, 'free.type = "date"', 'hide.sold = ["yes"]')
    assert catalog.details("A").values["free"] == date(2030, 4, 3)


TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
PRICES = st.decimals(0, 3, places=1)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.none() | PRICES, min_size=1, max_size=12), st.sampled_from(list(TESTS)), PRICES)
def test_the_total_after_any_edit_is_the_true_count(homes, save, tmp_path, prices, test, bound):
    rows = "".join(f"R{n},N,,,{'' if price is None else price},0.1,,,,,,7\n" for n, price in enumerate(prices))
    save(tmp_path / "items.csv", HOMES.partition("\n")[0] + "\n" + rows)
    for column, extra in (("rent", 0), ("total", Decimal("0.1"))):
        expected = sum(price is not None and TESTS[test](price + extra, bound) for price in prices)
        assert homes.search([Criterion(column, test, Amount(bound))]).total == expected
