import shutil
from decimal import Decimal

import pytest
import typer
from typer.testing import CliRunner

from onrecord.catalog.catalog import Catalog
from onrecord.config import load_settings
from onrecord.errors import OnRecordError, UnknownReference
from onrecord.scaffold.agent import Inputs, create_agent
from onrecord.scaffold.inference import infer_field
from onrecord.scaffold.status import row_rule
from onrecord.scaffold.survey import Columns
from pipeline.commands.init import init

CARS = """Stock list, March
SKU;Model;Make;Mileage (km);Price, cash;Deposit;Status;Paid
c1;Panda;Fiat;48 000;7 250,50 €;500 €;For sale;5100
c2;Clio;Renault;12 500;on request;500 €;for sale;9000
c3;Golf;VW;90 100;9 900 €;750 €;Sold - collected;7000
"""
SAY = "make,mileage (km),deposit,Price, cash"


def run(*arguments):
    app = typer.Typer()
    app.command()(init)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture
def cars(tmp_path, save):
    return save(tmp_path / "stock.csv", CARS)


def test_a_catalog_becomes_a_bookable_agent(tmp_path, cars, save):
    output = run(tmp_path / "top-motors", "--catalog", cars, "--name-column", "model", "--say", SAY)
    settings = load_settings(tmp_path / "top-motors")
    assert (settings.name, settings.currency, settings.catalog.noun[0]) == ("Top Motors", "EUR", "vehicle")
    visit = settings.appointments["test_drive"]
    assert (visit.minutes, visit.notice_minutes, visit.days_ahead, list(settings.routes)) == (60, 60, 180, ["callback"])
    assert not settings.schedule.announce
    assert "Check the opening hours" in output
    assert "Private: Status, Paid." in output
    assert len(list((settings.folder / "corpus/items").iterdir())) == 2

    catalog = Catalog(settings)
    assert catalog.price_columns == ("Price, cash",)
    assert catalog.details("c1").values["Price, cash"].value == Decimal("7250.5")
    save(cars, CARS.replace("For sale", "With the mechanic"))
    for reference in ("c1", "c3"):
        with pytest.raises(UnknownReference):
            catalog.details(reference)


def test_a_page_s_title_does_not_name_a_business_that_has_a_catalog(tmp_path, cars, save):
    page = save(tmp_path / "faq.md", "# Customer information\n\n## Is there parking?\n\nParking is free.\n")
    run(tmp_path / "top-motors", "--catalog", cars, "--name-column", "model", "--say", SAY, "--documents", page)
    assert load_settings(tmp_path / "top-motors").name == "Top Motors"


def test_documents_alone_invent_no_hours(tmp_path, save):
    page = save(tmp_path / "faq.md", '# The "Blue" Inn\n\n## Is there parking?\n\nParking is free for guests.\n')
    run(tmp_path / "a", "--documents", page)
    settings = load_settings(tmp_path / "a")
    assert (settings.name, settings.schedule, settings.appointments) == ('The "Blue" Inn', None, {})
    run(tmp_path / "b", "--documents", page, "--hours", "Mo-Fr 08:00-12:00", "--name", "Inn")
    settings = load_settings(tmp_path / "b")
    assert (settings.name, settings.schedule.announce, settings.appointments["appointment"].item) == (
        "Inn",
        True,
        False,
    )


def test_a_terminal_is_asked_and_a_script_is_told(tmp_path, cars):
    with pytest.raises(OnRecordError, match=r"--say.*SKU, Model, Make"):
        run(tmp_path / "a", "--catalog", cars)
    create_agent(Inputs(tmp_path / "a", "UTC", catalog=str(cars)), ask=lambda question: "Make, deposit")
    assert list(load_settings(tmp_path / "a").catalog.fields) == ["Make", "Deposit"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--say", "prise, cash"], "--say: .* no column 'prise'"),
        (["--hours", "nine to five"], "hours"),
        (["--timezone", "Mars"], "timezone"),
        (["--currency", "dollars"], "currency"),
        (["--language", "xx"], "language"),
        (["--decimal", ";"], "decimal"),
        (["--decimal", "."], r"row 3 \(c1\).*7 250,50"),
        (["--documents", "nowhere"], "nothing at"),
        (["--catalog", "nowhere.csv"], "nowhere.csv"),
        (["--catalog", "old.xls"], "XLSX or CSV"),
        (["--id-column", "deposit"], "rows 3, 4"),
    ],
)
def test_a_failed_init_leaves_nothing_behind(tmp_path, cars, flags, message):
    with pytest.raises(OnRecordError, match=message):
        run(tmp_path / "new" / "agent", "--catalog", cars, "--say", SAY, *flags)
    assert list(tmp_path.iterdir()) == [cars]


def test_the_owners_files_are_never_replaced(tmp_path, cars, save):
    (tmp_path / "corpus/items").mkdir(parents=True)
    mine = save(tmp_path / "corpus/items/c1.md", "Mine")
    with pytest.raises(OnRecordError, match=r"c1\.md"):
        run(tmp_path, "--catalog", cars, "--say", SAY)
    assert (mine.read_text(), (tmp_path / "agent.toml").exists()) == ("Mine", False)
    agent = save(tmp_path / "agent.toml", "Mine")
    with pytest.raises(OnRecordError, match="already an agent"):
        run(tmp_path, "--catalog", cars, "--say", SAY)
    assert agent.read_text() == "Mine"


def test_an_ambiguous_cell_names_the_flag_and_the_folder_can_be_moved(tmp_path, save):
    (folder := tmp_path / "a").mkdir()
    sheet = save(folder / "s.csv", "id;name;price;from;fee_cents\n1;A;1,250;03/04/2030;4995\n")
    flags = [folder, "--catalog", sheet, "--say", "price,from,fee_cents"]
    with pytest.raises(OnRecordError, match=r"(?s)row 2.*'1,250'.*--decimal.*'03/04/2030'.*--date-order"):
        run(*flags)
    run(*flags, "--decimal", ".", "--date-order", "dmy")
    price, start, fee = Catalog(load_settings(shutil.move(folder, tmp_path / "b"))).details("1").values.values()
    assert (price.value, start.month, fee.value) == (1250, 4, Decimal("49.95"))


def test_names_alone_may_be_spoken(tmp_path, cars):
    create_agent(Inputs(tmp_path / "a", "UTC", catalog=str(cars), columns=Columns("sku", "sku", "")))
    assert [(item.name, item.values) for item in Catalog(load_settings(tmp_path / "a")).items()] == [
        ("c1", {}),
        ("c2", {}),
    ]


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ("Monthly rent (EUR)", ["900", "-"], {"type": "money", "per": "month", "currency": "EUR", "label": "rent"}),
        ("price_per_night", ["from 80", "80-120"], {"type": "money", "per": "night", "label": "price"}),
        (
            "Price (k€)",
            ["250"],
            {"type": "money", "currency": "EUR", "formula": "{Price (k€)} * 1000", "label": "price"},
        ),
        ("Price per m²", ["2500"], {"type": "money", "label": "price per m2"}),
        ("hire", ["£35 a day", "£50/day"], {"type": "money", "per": "day", "currency": "GBP"}),
        ("price", ["10-12", "ask", "ask", "ask"], {"type": "money"}),
        ("price", ["on request", "Call"], {"type": "money"}),
        ("price per year", ["120"], {"type": "money", "per": "year", "label": "price"}),
        ("interest rate", ["4.5"], {"type": "number"}),
        ("premium", ["0", "1"], {"type": "yes_no"}),
        ("price", ["cheap", "dear"], {"type": "choice"}),
        ("tax rate", ["20%", "5.5%"], {"type": "number", "unit": "percent"}),
        ("area_sqft", ["480"], {"type": "area", "unit": "square feet", "label": "area"}),
        ("Size", ["48 m²", "52,5 m2"], {"type": "area", "unit": "square metres", "label": "size"}),
        ("Area", ["North", "South"], {"type": "choice", "label": "area"}),
        ("Duration (min)", ["30"], {"type": "number", "unit": "minutes", "label": "duration"}),
        ("bathrooms", ["1", "1"], {"type": "count"}),
        ("No. of bedrooms", ["2 bed", "Studio"], {"type": "count", "synonyms": ["bed"], "label": "bedrooms"}),
        ("hasParking", [0, 1], {"type": "yes_no", "label": "parking"}),
        ("meublé", ["oui", "NON", ""], {"type": "yes_no"}),
        ("year", ["1998", "2021"], {"type": "year"}),
        ("available_from", ["23/04/2030", "now"], {"type": "date", "changes": True, "label": "available from"}),
        ("Tel", ["4155550100"], {"type": "phone", "label": "phone"}),
        ("contact", ["020 7946 0001", "+44 20 7946 0002"], {"type": "phone"}),
        ("zip", ["90210"], {"type": "code"}),
        ("address", ["1 Mill Lane"], {"type": "text", "identifies": True}),
        ("email address", ["a@example.com"], {"type": "text"}),
        ("amenities", ["pool, gym", "gym"], {"type": "list"}),
        ("blurb", ["A bright flat that looks over the old harbour."], {"type": "prose"}),
        ("epc", ["A", "C"], {"type": "choice", "ranked": list("ABCDEFG"), "changes": True}),
    ],
)
def test_a_columns_field_is_inferred(column, cells, expected):
    assert infer_field(column, cells, "en", "USD") == {"label": column} | expected


@pytest.mark.parametrize(
    ("columns", "only", "hide"),
    [
        ({"status": ["New", "under_offer", "Not available", ""]}, {"status": ["", "New", "available"]}, {}),
        ({"status": ["available"]}, {"status": ["available"]}, {}),
        ({"status": ["New", "Used"]}, {}, {}),
        ({"availability": ["2030-01-01", "Let"]}, {}, {"availability": ["Let"]}),
        ({"Sold?": ["", "x"], "is_active": [1, 0]}, {}, {"Sold?": ["yes"], "is_active": ["no"]}),
    ],
)
def test_a_status_column_sets_the_row_rule(columns, only, hide):
    assert row_rule(columns, "en") == (only, hide)
