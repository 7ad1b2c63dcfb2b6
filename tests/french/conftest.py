import shutil
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from models.decider import load_decider
from models.embedder import load_embedder
from models.reranker import load_reranker
from onrecord.agent import Agent
from onrecord.config import load_settings
from onrecord.settings import ModelSettings

AGENCE = Path(__file__).parents[2] / "examples" / "agence"
MONDAY = datetime(2027, 3, 1, 8, tzinfo=ZoneInfo("Europe/Paris"))


@pytest.fixture(scope="session")
def french_models():
    models = ModelSettings().speaking("fr")
    return load_embedder(models), load_reranker(models), load_decider(models, "fr")


@pytest.fixture(scope="session")
def open_french(french_models):
    """The agent of a folder, on Monday 1 March 2027."""

    def make(folder, decider=None):
        return Agent(load_settings(folder), *french_models[:2], decider or french_models[2], lambda: MONDAY)

    return make


@pytest.fixture(scope="session")
def make_agence(open_french, tmp_path_factory):
    """A private copy of the French agency, with an empty diary."""

    def make(decider=None):
        return open_french(shutil.copytree(AGENCE, tmp_path_factory.mktemp("french") / "agence"), decider)

    return make


@pytest.fixture(scope="session")
def agence(make_agence):
    """Shared, for tests that write nothing."""
    return make_agence()
