from datetime import date
from decimal import Decimal

import pytest
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from onrecord.catalog.cells import Unreadable
from onrecord.catalog.readers import CellReader
from onrecord.catalog.values import Amount
from onrecord.settings import CatalogSettings, Field


def read(cell, type="money", others=(), decimal=None, date_order=None, **field):
    catalog = CatalogSettings(source="x.csv", id_column="a", name_column="b", decimal=decimal, date_order=date_order)
    return CellReader(Field(type=type, **field), [cell, *others], catalog, "en", "USD")(cell)


def money(value, bound="exactly", high=None, per=None, currency="USD"):
    return Amount(Decimal(value), bound, high and Decimal(high), per, currency)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("1750", money("1750")),
        (" 48 € ", money("48", currency="EUR")),
        ("R$8,000", money("8000", currency="BRL")),
        ("1.250 €", money("1250", currency="EUR")),
        ("1 250,50", money("1250.5")),
        ("1\u202f250,50\xa0€", money("1250.5", currency="EUR")),
        ("CHF 1’250.–", money("1250", currency="CHF")),
        ("1,250.50", money("1250.5")),
        ("1.250.000", money("1250000")),
        ("₹12,34,567", money("1234567", currency="INR")),
        ("C$500", money("500", currency="CAD")),
        ("0,250", money("0.25")),
        ("$.99", money("0.99")),
        ("1.75E+03", money("1750")),
        ("$1.2m", money("1200000")),
        ("<b>$49.95</b>", money("49.95")),
        ("<del>$900</del> $850", money("850")),
        ('="0950"', money("950")),
        ("Free", money("0")),
        (1749.9999999999998, money("1750")),
        (1166.6666666667, money("1166.67")),
        ("From 80", money("80", "from")),
        ("à partir de 80 €", money("80", "from", currency="EUR")),
        ("80+", money("80", "from")),
        ("up to $120", money("120", "up_to")),
        ("c. 100", money("100", "about")),
        ("80-120", money("80", high="120")),
        ("from £80 to £120 per night", money("80", high="120", per="night", currency="GBP")),
        ("80 – 120k", money("80000", high="120000")),
        ("350 a week", money("350", per="week")),
        ("£350pw", money("350", per="week", currency="GBP")),
        ("$1,750/mo.", money("1750", per="month")),
    ],
)
def test_a_price_as_people_write_it(cell, expected):
    assert read(cell) == expected


@pytest.mark.parametrize("cell", ["", " - ", "on request", "POA", "Ask Maria", "#DIV/0!", "n/a", None, float("nan")])
def test_no_price_is_not_zero(cell):
    assert read(cell) is None


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "17O5",
            "1,2,3",
            "12,34.5",
            "120-80",
            "80 or 120",
            "1200 + bills",
            "80 per person",
            "50p",
            "12/m",
            "10%",
            "-5",
        ),
        *("two hundred", "80\n120", "49<sup>99</sup>", "<s>900</s> 850", "1750¹", "$80-€120", "1½", "9" * 40),
        date(2030, 3, 4),
    ],
)
def test_a_doubtful_price_is_never_guessed(cell):
    with pytest.raises(Unreadable):
        read(cell)


@pytest.mark.parametrize(
    ("cell", "others", "expected"),
    [
        ("1,250", ["9.50"], "1250"),
        ("1,250", ["9,50"], "1.25"),
        ("1,250", ["2,000,000"], "1250"),
        ("1.250", ["950", "1400"], "1250"),
        ("1,859 €", ["1,9 €"], "1.859"),
    ],
)
def test_the_column_settles_a_separator(cell, others, expected):
    assert read(cell, others=others).value == Decimal(expected)


@pytest.mark.parametrize("others", [[], ["2,500"], ["3"], ["9.50", "8,50"], ["950,50", "1400"]])
def test_an_unsettled_separator_names_the_setting(others):
    with pytest.raises(Unreadable, match=r"1250 or 1\.25.*decimal"):
        read("1,250", others=others)
    assert read("1,250", others=others, decimal=".").value == 1250
    assert read("1,250", others=others, decimal=",").value == Decimal("1.25")


def test_a_cell_that_contradicts_the_setting_is_refused():
    with pytest.raises(Unreadable, match="does not fit decimal"):
        read("12,50", decimal=".")


@given(
    st.decimals(0, 10**9, places=2),
    st.sampled_from(["en_US", "en_IN", "fr_FR", "de_DE", "pt_BR", "es_ES", "nl_NL"]),
)
def test_a_formatted_price_reads_back_in_any_locale(price, locale):
    assert read(format_currency(price, "EUR", locale=locale)) == money(price, currency="EUR")


@given(st.decimals(0, 10**9, places=2), st.sampled_from("'’"))
def test_a_swiss_price_reads_back(price, mark):
    """Babel takes pairs of these marks for quotes, and drops them from a million or more."""
    assert read(f"EUR {price:,}".replace(",", mark)) == money(price, currency="EUR")


@given(st.text("0123456789.,' -+$€ke<>/\n", max_size=12), st.sampled_from(["money", "count", "date", "yes_no", "list"]))
def test_any_cell_is_read_or_refused_and_never_crashes(cell, type):
    try:
        value = read(cell, type)
    except Unreadable as fault:
        assert "." in str(fault)  # The cause, then the remedy.
    else:
        assert value is None or isinstance(value, Amount | date | bool | tuple)


def test_units_must_be_the_fields_own():
    assert read("48,5 m²", "area", unit="square metres").value == Decimal("48.5")
    assert read("2 bedrooms", "count", label="bedrooms").value == 2
    assert read("Studio", "count").value == 0
    with pytest.raises(Unreadable, match="square feet"):
        read("500 sq ft", "area", unit="square metres")


@pytest.mark.parametrize(
    "cell", ["2030-04-23", "23/04/2030", "4/23/30", "23.04.2030 00:00", "23rd April 2030", "Tue, Apr 23, 2030", 47596]
)
def test_a_date_as_people_write_it(cell):
    assert read(cell, "date") == date(2030, 4, 23)


def test_day_and_month_are_settled_by_the_column_or_the_setting():
    assert read("03/04/2030", "date", others=["25/12/2030"]) == date(2030, 4, 3)
    assert read("03/04/2030", "date", date_order="MDY") == date(2030, 3, 4)
    for others in ([], ["25/12/2030", "12/25/2030"]):
        with pytest.raises(Unreadable, match="date_order"):
            read("03/04/2030", "date", others=others)


def test_yes_and_no():
    assert [read(cell, "yes_no") for cell in ("oui", "Y", " TRUE ", 1, "Yes.")] == [True] * 5
    assert [read(cell, "yes_no") for cell in ("NON", "n", False, "0")] == [False] * 4
    assert read("", "yes_no") is None
    with pytest.raises(Unreadable):
        read("cats only", "yes_no")


def test_words_are_cleaned_and_codes_are_kept():
    assert (
        read("<p>Sunny &amp; calm</p><ul><li>New roof</li></ul><script>x</script>", "prose") == "Sunny & calm. New roof"
    )
    assert read("A long line that\nwraps.", "prose") == "A long line that wraps."
    assert read("LEEDS ", "choice", others=["Leeds"]) == "Leeds"
    assert read("pool; GYM,pool", "list", others=["gym"]) == ("pool", "gym")
    assert read("020 7946 0001", "phone") == "020 7946 0001"
    with pytest.raises(Unreadable, match="lost its last digits"):
        read("4.47946E+11", "phone")
