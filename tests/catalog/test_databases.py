import sqlite3
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import psycopg
import pytest

from onrecord.catalog.values import Amount, Criterion, plain
from onrecord.errors import OnRecordError, SourceUnavailable, UnknownReference
from onrecord.scaffold.agent import Inputs, create_agent
from onrecord.scaffold.survey import Columns
from tests.store.servers import PASSWORD, running_postgresql

SCHEMA = [
    'CREATE TABLE homes (ref integer, name text, rent numeric, "Fee %" text, sold boolean, owner text)',
    "INSERT INTO homes VALUES (1, 'Loft', 950.50, '1 250,50 €', false, 'Smith')",
    "INSERT INTO homes VALUES (2, 'Mill', 2300, '-', false, 'Jones')",
    "CREATE VIEW dear AS SELECT * FROM homes WHERE rent > 1000",
]
FIELDS = 'rent.type = "money"\n"fee %".type = "money"'
RULE = 'hide = { sold = ["yes"] }'


@pytest.fixture(scope="module")
def server():
    """A PostgreSQL server of the tests' own, on loopback. Gives its port."""
    with running_postgresql() as running:
        yield running.port


@pytest.fixture
def postgresql(server):
    url = f"postgresql://owner:{PASSWORD}@127.0.0.1:{server}/postgres"
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in ["DROP SCHEMA public CASCADE", "CREATE SCHEMA public", *SCHEMA]:
            connection.execute(statement)
        yield url, connection.execute


@pytest.fixture(params=["delete", "wal"])
def sqlite(request, tmp_path):
    with closing(sqlite3.connect(tmp_path / "my items.sqlite", isolation_level=None)) as connection:
        for statement in [f"PRAGMA journal_mode = {request.param}", *SCHEMA]:
            connection.execute(statement)
        yield "my items.sqlite", connection.execute


def rent(catalog, reference="1"):
    return plain(catalog.details(reference).values["rent"])


def check_live(open_catalog, source, execute):
    table = open_catalog(None, FIELDS, f'table = "homes"\n{RULE}', source)
    view = open_catalog(None, FIELDS, 'table = "dear"', source)
    assert table.details("1").values == {
        "rent": Amount(Decimal("950.5"), currency="USD"),
        "fee %": Amount(Decimal("1250.5"), currency="EUR"),
    }
    directory = table.directory()
    for price in range(1001, 1006):
        execute(f"UPDATE homes SET rent = {price} WHERE ref = 1")
        assert rent(table) == rent(view) == price
    assert table.directory() is directory
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(rent, [table] * 20)) == {1005}

    execute("ALTER TABLE homes ADD COLUMN margin integer")
    execute("UPDATE homes SET sold = true WHERE ref = 1")
    assert table.search([Criterion("rent", ">", Amount(Decimal(0)))]).total == 1
    assert list(table.details("2").values) == ["rent", "fee %"]
    with pytest.raises(UnknownReference):
        table.details("1")

    execute("ALTER TABLE homes RENAME COLUMN rent TO price")
    for _ in range(2):
        with pytest.raises(SourceUnavailable, match="rent"):
            table.details("2")
    execute("ALTER TABLE homes RENAME COLUMN price TO rent")
    assert rent(table, "2") == 2300


def test_sqlite_is_read_live(open_catalog, sqlite):
    check_live(open_catalog, *sqlite)


def test_postgresql_is_read_live(open_catalog, postgresql):
    check_live(open_catalog, *postgresql)


@pytest.mark.parametrize("sqlite", ["delete"], indirect=True)
def test_a_locked_missing_or_replaced_sqlite_file(open_catalog, sqlite, tmp_path):
    source, execute = sqlite
    catalog, path = open_catalog(None, FIELDS, 'table = "homes"', source), tmp_path / source
    original = path.read_bytes()
    execute("BEGIN EXCLUSIVE")
    execute("UPDATE homes SET rent = 5")
    with pytest.raises(SourceUnavailable, match="locked"):
        rent(catalog)
    execute("COMMIT")
    assert rent(catalog) == 5
    path.unlink()
    with pytest.raises(SourceUnavailable):
        rent(catalog)
    assert not path.exists()
    path.write_bytes(original)
    assert rent(catalog) == 950.5
    assert path.read_bytes() == original


def test_a_table_must_be_named_among_several(open_catalog, sqlite):
    with pytest.raises(OnRecordError, match=r"catalog\.table.*homes, dear"):
        open_catalog(None, FIELDS, source=sqlite[0])
    with pytest.raises(OnRecordError, match="Did you mean 'homes'"):
        open_catalog(None, FIELDS, 'table = "home"', sqlite[0])


def test_postgresql_is_never_written_to(open_catalog, postgresql):
    url, execute = postgresql
    execute("CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM homes; SELECT 1' LANGUAGE sql")
    execute("CREATE VIEW wiping AS SELECT ref, name, wipe() AS rent FROM homes")
    with pytest.raises(SourceUnavailable, match="read-only"):
        rent(open_catalog(more='table = "public.wiping"', source=url))
    assert execute("SELECT count(*) FROM homes").fetchone() == (2,)


def test_postgresql_types_and_a_dropped_connection(open_catalog, postgresql):
    url, execute = postgresql
    execute("CREATE MATERIALIZED VIEW m AS SELECT ref, name, rent::money, ARRAY['pool', 'gym'] AS extras FROM homes")
    catalog = open_catalog(None, 'rent.type = "money"\nextras.type = "list"', 'table = "m"', url)
    execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND datid > 0")
    assert list(map(plain, catalog.details("2").values.values())) == [2300, ["pool", "gym"]]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://owner:wrong-s3cret@127.0.0.1:{port}/postgres",
        "postgres://owner@127.0.0.1:{port}/postgres?password=wrong-s3cret",
        "postgresql://owner:a@s3cret@127.0.0.1:{port}/postgres",
        "postgresql://owner:s3cret-word@127.0.0.1:{port}/nothing",
        "postgresql://owner:s3cret@127.0.0.1:port/postgres",
        "nosuchdatabase://owner:s3cret@127.0.0.1:{port}/postgres",
    ],
)
def test_a_password_reaches_no_message_or_log(open_catalog, server, caplog, url):
    with pytest.raises(OnRecordError) as caught:
        open_catalog(source=url.format(port=server)).details("1")
    assert "s3cret" not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_init_keeps_a_url_from_other_users(postgresql, tmp_path):
    inputs = Inputs(
        tmp_path, "UTC", catalog=postgresql[0], columns=Columns(speakable="rent"), reading={"table": "homes"}
    )
    assert PASSWORD not in "".join(create_agent(inputs))
    assert (tmp_path / "agent.toml").stat().st_mode & 0o077 == 0
    assert 'hide = { sold = ["yes"] }' in (tmp_path / "agent.toml").read_text()
