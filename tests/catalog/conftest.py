import itertools
import os
import time

import pytest

from onrecord.catalog.catalog import Catalog
from onrecord.config import load_settings


@pytest.fixture
def save():
    """Writes a file as if a moment ago, so that nothing waits for the writer to finish."""
    ticks = itertools.count()

    def save(path, content, age=2.0):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        moment = time.time() - age + next(ticks) / 1000
        os.utime(path, (moment, moment))
        return path

    return save


@pytest.fixture
def open_catalog(tmp_path, save):
    """A catalog from the lines under `[catalog.fields]`. Its source is `items.csv` unless another is named."""
    opened = []

    def open_catalog(content=None, fields='rent = { type = "money" }', more="", source="items.csv", clock=None):
        if content is not None:
            save(tmp_path / source, content)
        (tmp_path / "agent.toml").write_text(
            f'name = "Test"\n[catalog]\nsource = "{source}"\nid_column = "ref"\nname_column = "name"\n{more}\n'
            f"[catalog.fields]\n{fields}\n"
        )
        opened.append(Catalog(load_settings(tmp_path), clock))
        return opened[-1]

    yield open_catalog
    for catalog in opened:
        catalog.close()
