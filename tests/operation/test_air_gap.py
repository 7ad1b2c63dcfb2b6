"""Models carried in a folder, to a machine with no network."""

import json
import os
import re
import shutil
import subprocess
import sys

import ctranslate2
import numpy as np
import pytest

from evals.serving import ONRECORD
from evals.speakers import spoken
from models import carried
from models.cache import prepared
from models.hearing import Hearing
from models.loading import load_models
from onrecord.config import load_settings
from onrecord.errors import OnRecordError
from tests.operation.hosting import DEMO
from tests.operation.sealed_call import OWN

SEALED = ["unshare", "--user", "--map-root-user", "--net"]
PATH = f"{os.environ['PATH']}:/usr/sbin"


def can_seal():
    tools = all(shutil.which(tool, path=PATH) for tool in ("unshare", "ip", "strace"))
    return tools and subprocess.run([*SEALED, "strace", "true"], capture_output=True).returncode == 0


def destinations(trace):
    addressed = re.findall(r'sin6?_port=htons\((\d+)\).*?"(.*?)"', trace.read_text())
    return {(address, int(port)) for port, address in addressed}


@pytest.mark.skipif(not can_seal(), reason="Needs strace, iproute2 and the right to make a network namespace")
def test_a_whole_spoken_call_from_a_carried_folder_attempts_no_connection(tmp_path):
    subprocess.run([*ONRECORD, "models", "pull", "--agent", DEMO, "--to", tmp_path / "pulled"], check=True)
    stick = (tmp_path / "pulled").rename(tmp_path / "on the other box")
    subprocess.run(["sha256sum", "--check", "--strict", "--quiet", carried.SUMS], cwd=stick, check=True)
    np.save(tmp_path / "question.npy", spoken("How much is the rent for Maple House?"))

    # As on a new machine: no cache, and no variable that would tell a library to stay quiet.
    home = {"PATH": PATH, "HOME": str(tmp_path / "home"), "ONRECORD_MODELS": str(stick)}
    command = [*SEALED, sys.executable, "-m", "tests.operation.sealed_call", tmp_path]
    result = json.loads(subprocess.check_output(command, cwd=DEMO, env=home, timeout=600))
    shutil.rmtree(stick)

    assert result["source"].startswith("catalog:AF106") and (result["exit"], result["routes"]) == (0, "")
    assert destinations(tmp_path / "attempts") == {(OWN, 443), (OWN, 53)}
    assert destinations(tmp_path / "server") == {tuple(result["caller"])}
    assert not re.search(r"connect\(.*(AF_INET|resolve)|io_uring", (tmp_path / "server").read_text())


@pytest.fixture
def stick(tmp_path, monkeypatch):
    """A carried folder with two small models, put there by two pulls."""
    monkeypatch.setenv("ONRECORD_CACHE", str(tmp_path / "cache"))
    for name in ("maker/model", "maker/model-2"):
        carried.fill(tmp_path / "stick", [prepared(name, lambda folder: (folder / "weights").write_text("1234"))])
    monkeypatch.setenv("ONRECORD_MODELS", str(tmp_path / "stick"))
    return tmp_path / "stick"


def fetch(folder):
    pytest.fail("Nothing may be fetched")


@pytest.mark.parametrize(
    ("file", "harm", "message"),
    [
        ("maker--model/weights", lambda path: path.write_text("1235"), "weights is damaged"),
        ("maker--model/weights", lambda path: path.write_text("12"), "weights is damaged"),
        ("maker--model", shutil.rmtree, "Cannot read .*weights: No such file"),
        ("SHA256SUMS", lambda path: path.unlink(), "ONRECORD_MODELS must name"),
        ("SHA256SUMS", lambda path: path.write_text(path.read_text().splitlines(True)[0]), "SUMS is damaged"),
        ("SHA256SUMS", lambda path: path.write_bytes(b"\xff\0" + path.read_bytes()), "SUMS is damaged"),
    ],
)
def test_a_damaged_or_incomplete_copy_is_named_with_its_remedy(stick, file, harm, message):
    assert prepared("maker/model", fetch) == stick / "maker--model"
    harm(stick / file)
    with pytest.raises(OnRecordError, match=f"{message}.*onrecord models pull"):
        prepared("maker/model", fetch)


def test_a_model_that_was_not_carried_is_never_fetched_and_the_owners_own_is_still_converted(stick, tmp_path):
    with pytest.raises(OnRecordError, match="made without maker/other"):
        prepared("maker/other", fetch)
    assert (prepared(str(tmp_path / "own"), lambda folder: (folder / "made").touch()) / "made").exists()


def test_models_are_not_poured_into_a_folder_of_other_things(tmp_path):
    (tmp_path / "letter.txt").touch()
    with pytest.raises(OnRecordError, match="new or empty"):
        carried.fill(tmp_path, [])
    with pytest.raises(OnRecordError, match="Cannot write"):
        carried.fill(tmp_path / "letter.txt", [])


@pytest.mark.skipif(ctranslate2.get_cuda_device_count(), reason="This machine has a GPU")
@pytest.mark.parametrize("load", [Hearing, load_models])
def test_asking_for_a_gpu_that_is_not_there_is_an_error(load):
    demo = load_settings(DEMO)
    with pytest.raises(OnRecordError, match=r'no NVIDIA GPU.*device = "cpu"'):
        load(demo.model_copy(update={"models": demo.models.model_copy(update={"device": "cuda"})}))
