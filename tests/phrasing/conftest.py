from datetime import datetime
from pathlib import Path

import pytest

from evals.harness.stage import scratch_stage
from models.entailment import Entailment
from onrecord.config import load_settings
from onrecord.phrasing.phraser import Phraser
from onrecord.settings.phrasing import PhrasingSettings

ROOT = Path(__file__).parents[2]


class Dictated:
    """A writer that says what a test tells it to, as no real one can be made to."""

    def __init__(self):
        self.text, self.requests = None, []

    def write(self, request, stop):
        self.requests.append(request)
        return self.text


@pytest.fixture(scope="package")
def settings():
    patient = PhrasingSettings(writer="HuggingFaceTB/SmolLM2-135M-Instruct").model_copy(
        update={"deadline_seconds": 300}
    )
    return load_settings(ROOT).model_copy(update={"answers": "phrased", "phrasing": patient})


@pytest.fixture(scope="package")
def entailment():
    return Entailment()


@pytest.fixture
def phraser(settings, entailment):
    return Phraser(settings, Dictated(), entailment)


@pytest.fixture(scope="module")
def demo():
    with scratch_stage(load_settings(ROOT), datetime.fromisoformat("2027-01-04T08:00")) as stage:
        yield stage


@pytest.fixture
def stage(demo, phraser, monkeypatch):
    """The demo agency, with the dictated writer and the real checks."""
    monkeypatch.setattr(demo.agent, "phraser", phraser)
    return demo
