import sqlite3
from contextlib import closing
from pathlib import Path

from evals.demo_catalog import rebuild
from onrecord.catalog.catalog import Catalog
from onrecord.config import load_settings

ROOT = Path(__file__).parents[2]


def contents(path):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return list(database.iterdump())


def test_the_database_is_what_its_text_file_gives(tmp_path):
    rebuild(ROOT / "catalog.csv", tmp_path / "catalog.sqlite")
    assert contents(ROOT / "catalog.sqlite") == contents(tmp_path / "catalog.sqlite"), "python -m evals.demo_catalog"


def test_callers_see_22_listings_with_the_sum_done_and_nothing_private():
    catalog = Catalog(load_settings(ROOT))
    assert catalog.search([]).total == 22
    values = catalog.details("AF101").values
    assert values["rent_with_charges"].value == values["rent"].value + values["charges"].value
    assert values.keys().isdisjoint({"negotiating_margin", "seller_name", "status"})
