import pytest
from hypothesis import settings

import models  # noqa: F401  (turns telemetry off before anything loads onnxruntime)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def data_home(tmp_path_factory):
    """Keeps the tests' calls and bookings out of the user's own data."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONRECORD_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(autouse=True)
def no_prompt_after_silence(monkeypatch):
    """If the machine stalled, the agent would ask whether the test is still there, in place of the awaited reply."""
    monkeypatch.setattr("processors.turn_taking.LONG_SILENCE", 1e6)
