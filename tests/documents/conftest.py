import os
import time

import pytest

from models.embedder import load_embedder
from models.reranker import load_reranker
from onrecord.catalog.catalog import Catalog
from onrecord.documents.library import Library
from onrecord.knowledge import Knowledge
from onrecord.settings import CatalogSettings, DocumentSettings, Field, ModelSettings, Settings

PLANS = """\
reference,name,price,seats,phone support,status,about,margin
P1,Starter,20,3,no,live,Made for people who work alone. Setup takes 5 minutes.,41
P2,Team Plus,45,10,yes,live,Shared folders keep a whole office in step.,57
P3,Legacy Gold,15,1,no,retired,An old plan.,12
"""


class Business:
    """An agent's folder. Files are dated a little in the past, so that nothing waits for a save to settle."""

    def __init__(self, folder, encoders):
        self.folder, self._encoders = folder, encoders
        self.catalog = None
        self.rules = {}
        (folder / "documents").mkdir()

    def save(self, name, content, age=60):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, (time.time() - age,) * 2)
        return path

    def sell_plans(self, rows=PLANS):
        self.save("plans.csv", rows)
        fields = {
            "price": Field(type="money", per="month"),
            "seats": Field(type="count"),
            "phone support": Field(type="yes_no"),
            "about": Field(type="prose"),
        }
        self.catalog = CatalogSettings(
            source="plans.csv", id_column="reference", name_column="name", fields=fields, only={"status": ("live",)}
        )

    @property
    def settings(self):
        documents = DocumentSettings(**self.rules)
        return Settings(folder=self.folder, name="Marlow Quay Marina", documents=documents, catalog=self.catalog)

    def knowledge(self, clock=None):
        return Knowledge(self.settings, Catalog(self.settings) if self.catalog else None, *self._encoders, clock)

    def document(self, content, name="page.md"):
        self.save(f"documents/{name}", content)
        return next(document for document in Library(self.settings).documents() if document.name == name)

    def spoken(self, content, name="page.md"):
        return [" ".join(passage.sentences) for passage in self.document(content, name).passages]


@pytest.fixture(scope="session")
def encoders():
    return load_embedder(ModelSettings()), load_reranker(ModelSettings())


@pytest.fixture
def business(tmp_path, encoders):
    return Business(tmp_path, encoders)
