import os
import shutil
import stat
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from onrecord.errors import OnRecordError
from onrecord.settings import Settings
from onrecord.store.database import open_store
from onrecord.store.folder import data_folder
from onrecord.store.tables import metadata

ROOT = Path(__file__).parents[2]
SERVER = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from onrecord.executor import Executor
from onrecord.settings import Settings
from onrecord.store.database import open_store
from onrecord.store.diary import Diary
from onrecord.writes import Book

settings = Settings(folder=sys.argv[1], name="x", schedule={"hours": "24/7"}, appointments={"visit": {}})
print("ready", flush=True), input()
engine = open_store(settings)
executor = Executor(settings, engine, Diary(settings, engine), None)
print("open", "alembic" in sys.modules, flush=True), input()
wish = Book("visit", "A", datetime(2027, 3, 2, 10, tzinfo=UTC), "Ann", "07700900123")
book = lambda n: executor.run(wish, key=f"{os.getpid()}-{n}", call=str(n), now=datetime(2027, 3, 1, tzinfo=UTC)).status
print(*ThreadPoolExecutor(5).map(book, range(5)), flush=True)
os._exit(0)
"""


def agent_in(folder, name="Test Homes", **more):
    folder.mkdir(exist_ok=True)
    (folder / "agent.toml").touch()
    return Settings(folder=folder, name=name, **more)


def test_migrations_give_the_declared_tables(office):
    with office.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_processes_that_start_together_migrate_once_and_one_caller_wins(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ROOT}
    servers = [subprocess.Popen([sys.executable, "-c", SERVER, tmp_path], **pipes) for _ in range(4)]
    try:
        lines = []
        for _ in ("open", "book"):
            lines += [server.stdout.readline().strip() for server in servers]
            for server in servers:
                print(file=server.stdin, flush=True)
        outcomes = Counter(word for server in servers for word in server.communicate()[0].split())
    finally:
        for server in servers:
            server.kill()
    assert Counter(lines) == {"ready": 4, "open True": 1, "open False": 3}
    assert outcomes == {"done": 1, "taken": 19}
    with open_store(Settings(folder=tmp_path, name="x")).connect() as connection:
        assert connection.scalar(text("SELECT count(*) FROM bookings")) == 1


def test_a_store_from_a_newer_release_is_left_alone(office):
    with office.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(OnRecordError, match="Upgrade"):
        open_store(office.settings)


def test_a_damaged_store_gives_one_clear_error(tmp_path):
    settings = agent_in(tmp_path)
    (data_folder(settings) / "store.sqlite").write_text("not a database, " * 100)
    with pytest.raises(OnRecordError, match="not a database"):
        open_store(settings)


def test_the_data_is_private_and_outside_the_agent(office):
    path = Path(office.engine.url.database)
    assert path.is_relative_to(os.environ["ONRECORD_DATA"])
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in path.parent.glob("store.sqlite*")} == {0o600}


def test_a_moved_agent_keeps_its_data_and_a_newcomer_at_the_old_place_gets_its_own(tmp_path):
    first = data_folder(agent_in(tmp_path / "old"))
    (tmp_path / "old").rename(tmp_path / "new")
    assert data_folder(agent_in(tmp_path / "old", "Another Business")) != first
    assert data_folder(agent_in(tmp_path / "new", "Renamed Homes")) == first


def test_a_copied_agent_gets_data_of_its_own(tmp_path):
    first = data_folder(agent_in(tmp_path / "one"))
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    copy = data_folder(agent_in(tmp_path / "two"))
    assert copy != first
    assert (data_folder(agent_in(tmp_path / "one")), data_folder(agent_in(tmp_path / "two"))) == (first, copy)


def test_an_agent_deployed_afresh_to_the_same_place_keeps_its_data(tmp_path):
    first = data_folder(agent_in(tmp_path / "agent"))
    shutil.rmtree(tmp_path / "agent")
    assert data_folder(agent_in(tmp_path / "agent")) == first


def test_two_agents_cannot_name_one_data_folder(tmp_path):
    assert data_folder(agent_in(tmp_path / "one", data="../data")).samefile(tmp_path / "data")
    with pytest.raises(OnRecordError, match="another folder"):
        data_folder(agent_in(tmp_path / "two", data="../data"))


def test_the_demo_is_not_written_to():
    demo = Settings(folder=ROOT, name="Demo")
    assert data_folder(demo) == data_folder(demo)
    assert not (ROOT / ".onrecord").exists()
