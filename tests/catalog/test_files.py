import io
import threading
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pytest

from onrecord.catalog import table
from onrecord.catalog.values import plain
from onrecord.errors import OnRecordError, SourceUnavailable, UnknownReference

CLEAN = "ref,name,owner,rent\nA1,Café Loft,Smith,950.50\nA2,Mill House,Jones,2300\nA3,Elm Row,Brown,1750\n"
RENTS = {"A1": 950.5, "A2": 2300, "A3": 1750}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def rents(catalog):
    return {item.reference: plain(item.values["rent"]) for item in catalog.items()}


def workbook(sheets, formats=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cell, number_format in dict(formats).items():
        sheet[cell].number_format = number_format
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
        "sep=;\n" + SEMICOLONS,
        "Our homes, spring\n\n" + SEMICOLONS + ";;;\nTotal;;;5000,50\nPrices may change",
        CLEAN.replace("ref,name,owner,rent", " REF , Name ,Owner, Rent "),
        CLEAN.replace("\nA2", "\n\nHouses,,,\nref,name,owner,rent\nA2"),
        CLEAN.replace("Café Loft", ' "Café\nLoft" ').replace("2300", '"$2,300"'),
        CLEAN.replace("0\n", "0,\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_answers(open_catalog, content):
    catalog = open_catalog(content)
    assert rents(catalog) == RENTS
    assert catalog.details("a1").name == "Café Loft"


def test_a_saved_change_is_used_at_once(open_catalog, tmp_path):
    catalog = open_catalog(CLEAN)
    directory = catalog.directory()
    (tmp_path / "items.csv").write_text(CLEAN.replace("2300", "2450"))
    assert rents(catalog)["A2"] == 2450
    assert catalog.directory() is directory
    assert directory.spans["rent"] == (Decimal("950.5"), 2450)


def test_a_slow_writer_is_waited_for(open_catalog, tmp_path):
    catalog = open_catalog(CLEAN)
    first, _, rest = CLEAN.replace("2300", "2450").partition("A3")
    with (tmp_path / "items.csv").open("w") as file:
        print(first, end="", file=file, flush=True)
        writer = threading.Timer(0.05, lambda: print("A3" + rest, end="", file=file, flush=True))
        writer.start()
        assert rents(catalog) == RENTS | {"A2": 2450}
        writer.join()


@pytest.mark.parametrize("whole", [CLEAN, CLEAN.rstrip(), CLEAN.replace("1750", '"1,750.00"')])
def test_a_file_cut_at_any_byte_gives_no_wrong_figure(open_catalog, save, tmp_path, whole):
    data = whole.encode()
    for length in range(len(data)):
        catalog = open_catalog(whole)
        save(tmp_path / "items.csv", data[:length], age=3600)
        try:
            found = rents(catalog)
        except SourceUnavailable:
            continue
        assert found.items() <= RENTS.items(), data[:length]


def test_a_cut_is_logged_once_and_the_catalog_recovers(open_catalog, save, tmp_path, caplog):
    catalog = open_catalog(CLEAN)
    save(tmp_path / "items.csv", CLEAN[:-3])
    for _ in range(2):
        with pytest.raises(SourceUnavailable, match="row 4"):
            catalog.details("A1")
    assert caplog.text.count("still being written") == 1
    assert "A3" in catalog.directory().names
    save(tmp_path / "items.csv", CLEAN.replace("1750", "17"))
    assert rents(catalog)["A3"] == 17


def test_a_new_price_cut_short_is_doubted_for_a_while(open_catalog, save, tmp_path):
    catalog = open_catalog(CLEAN)
    save(tmp_path / "items.csv", CLEAN.replace("1750\n", "1895"))
    assert rents(catalog)["A3"] == 1895
    save(tmp_path / "items.csv", CLEAN.replace("1750\n", "995"))
    with pytest.raises(SourceUnavailable, match="line break"):
        catalog.details("A3")
    save(tmp_path / "items.csv", CLEAN.replace("1750\n", "995"), age=120)
    assert rents(catalog)["A3"] == 995


def test_a_start_in_the_middle_of_a_save_gives_no_figure(open_catalog, save, tmp_path):
    save(tmp_path / "items.csv", CLEAN[:-3], age=-0.2)
    with pytest.raises(SourceUnavailable):
        open_catalog().details("A3")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("2300", "2,300"), "row 3: 5 cells under 4 headers"),
        (CLEAN.replace("Mill", '"Mill').replace("Elm", '"Elm'), "row 3: a quotation mark"),
        (CLEAN.replace("A3", "a1"), "reference 'a1' in rows 2, 4"),
        (CLEAN.replace("A2", ""), "no reference in row 3"),
        (CLEAN.replace("rent", "rents"), r"catalog.fields.rent: .* Did you mean 'rents'"),
        (CLEAN.replace("owner", "Rent"), "more than one column 'rent'"),
        (CLEAN + "\0\0\0", "damaged"),
        ("", "no rows"),
    ],
)
def test_a_broken_file_gives_no_figure_at_all(open_catalog, save, tmp_path, content, message):
    catalog = open_catalog(CLEAN)
    save(tmp_path / "items.csv", content)
    with pytest.raises(SourceUnavailable, match=message):
        catalog.details("A1")
    with pytest.raises(SourceUnavailable):
        catalog.search([])


def test_an_unreadable_cell_is_empty_and_reported(open_catalog, caplog):
    catalog = open_catalog(CLEAN.replace("2300", "23OO"))
    assert rents(catalog) == RENTS | {"A2": None}
    assert "items.csv, row 3 (A2), column 'rent': '23OO'" in catalog.problems()[0]
    assert "23OO" in caplog.text


def test_a_missing_file_or_column_stops_the_start(open_catalog):
    with pytest.raises(OnRecordError, match=r"catalog\.source"):
        open_catalog()
    with pytest.raises(OnRecordError, match=r"catalog\.hide\.state: .* Its columns are: ref, name, owner, rent"):
        open_catalog(CLEAN, more='hide = { state = ["sold"] }')


def test_a_stale_or_expired_file_is_refused(open_catalog, save, tmp_path):
    catalog = open_catalog(CLEAN, more="max_age_days = 2")
    assert rents(catalog) == RENTS
    save(tmp_path / "items.csv", CLEAN, age=3 * 86_400)
    with pytest.raises(SourceUnavailable, match="max_age_days"):
        catalog.details("A1")
    now = [datetime(2030, 6, 30, 23, 59, tzinfo=UTC)]
    catalog = open_catalog(CLEAN, more="expires = 2030-06-30", clock=lambda: now[0])
    assert rents(catalog) == RENTS
    now[0] = datetime(2030, 7, 1, tzinfo=UTC)
    with pytest.raises(SourceUnavailable, match="expired on 2030-06-30"):
        catalog.search([])


def test_too_many_rows_are_refused(open_catalog):
    with pytest.raises(OnRecordError, match="250,000 rows"):
        open_catalog("ref,name,rent\n" + "a,b,1\n" * (table.MAX_ROWS + 1))


def test_a_workbook_past_the_limit_is_refused_before_it_is_parsed(open_catalog):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "<row><c><v>1</v></c></row>" * (table.MAX_ROWS + 100))
    with pytest.raises(OnRecordError, match="250,000 rows"):
        open_catalog(saved.getvalue(), source="items.xlsx")


def test_a_workbook_means_what_its_formats_show(open_catalog):
    rows = [
        ["Spring list"],
        [],
        ["ref", "name", "rent", "zip", "free", "yield"],
        [1001, "Loft", 1.255, 2134, date(2030, 3, 4), 0.055],
        [1002.0, "Mill", 350, "90210", "2030-05-06", "6%"],
        [1003, "Elm", 1750, None, None, None],
    ]
    formats = {"C5": '[$€-407]#,##0.00" a week"', "C6": '_("$"* #,##0.00_);(#,##0)', "D4": "00000", "F4": "0.0%"}
    fields = 'rent.type = "money"\nzip.type = "code"\nfree.type = "date"\nyield = { type = "number", unit = "percent" }'
    catalog = open_catalog(workbook({"Notes": [["Read me"]], "Homes": rows}, formats), fields, source="items.xlsx")
    assert list(map(plain, catalog.details("1001").values.values())) == [1.255, "02134", "2030-03-04", 5.5]
    rent = catalog.details("1002").values["rent"]
    assert (rent.value, rent.currency, rent.per) == (350, "EUR", "week")
    assert rents(catalog)["1003"] == 1750


def test_a_workbook_is_followed_and_half_of_one_is_refused(open_catalog, save, tmp_path):
    header = ["ref", "name", "rent"]
    catalog = open_catalog(workbook({"Homes": [header, ["A1", "Loft", 900], ["A2", "Mill", 1]]}), source="items.xlsx")
    changed = workbook({"Homes": [header, ["A1", "Loft", 950]]})
    save(tmp_path / "items.xlsx", changed[:-200])
    with pytest.raises(SourceUnavailable, match="still being written"):
        catalog.details("A1")
    save(tmp_path / "items.xlsx", changed)
    assert rents(catalog) == {"A1": 950}
    with pytest.raises(UnknownReference):
        catalog.details("A2")


def test_of_two_like_sheets_one_must_be_named(open_catalog):
    book = workbook({year: [["ref", "name", "rent"], ["A1", "Loft", rent]] for year, rent in (("Old", 8), ("New", 9))})
    with pytest.raises(OnRecordError, match="Old, New"):
        open_catalog(book, source="items.xlsx")
    assert rents(open_catalog(book, more='table = "new"', source="items.xlsx")) == {"A1": 9}
