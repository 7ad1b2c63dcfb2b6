"""Rebuilds the demo's `catalog.sqlite` from `catalog.csv`, which can be reviewed: `python -m evals.demo_catalog`."""

import csv
from pathlib import Path

from sqlalchemy import URL, Column, Integer, MetaData, Table, Text, create_engine


def rebuild(source: Path, target: Path) -> None:
    with source.open(encoding="utf-8", newline="") as file:
        rows = [{column: cell or None for column, cell in row.items()} for row in csv.DictReader(file)]
    columns = [Column(name, Integer if all((row[name] or "0").isdigit() for row in rows) else Text) for name in rows[0]]
    listings = Table("listings", MetaData(), *columns)
    # A running demo reads the file live, so it is replaced whole.
    partial = target.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    engine = create_engine(URL.create("sqlite", database=str(partial)))
    with engine.begin() as connection:
        listings.create(connection)
        connection.execute(listings.insert(), rows)
    engine.dispose()
    partial.replace(target)


if __name__ == "__main__":
    root = Path(__file__).parent.parent
    rebuild(root / "catalog.csv", root / "catalog.sqlite")
