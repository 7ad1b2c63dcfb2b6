"""Asterisk looks up the machine's name and listens for sound on every address, so it gets a network of its own."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.phone.pbx import ROOT


@pytest.mark.skipif(
    not ((ROOT / "asterisk").exists() and shutil.which("baresip")),
    reason="needs baresip, and ONRECORD_ASTERISK set to a folder that .ci/asterisk has filled",
)
def test_calls_through_a_real_asterisk(isolated, tmp_path_factory):
    calls, scratch = Path(__file__).with_name("asterisk_calls.py"), tmp_path_factory.mktemp("pbx")
    options = ["-v", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={scratch}"]
    done = subprocess.run([*isolated, sys.executable, "-m", "pytest", calls, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
