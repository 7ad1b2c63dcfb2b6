"""What is missing for a GPU is named before any model is read. The GPU itself is pretended."""

import ctypes.util
from pathlib import Path

import ctranslate2
import llama_cpp
import pytest

from models import device
from models.decider import Decider
from models.writer import Writer
from onrecord.errors import OnRecordError


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(device, "CUBLAS", ctypes.util.find_library("c"))


def test_missing_cublas_is_named(monkeypatch):
    monkeypatch.setattr(device, "CUBLAS", "libabsent.so.12")
    with pytest.raises(OnRecordError, match=r"libabsent\.so\.12 of CUDA 12 could not be loaded.*docs/gpu\.md"):
        device.require_device("cuda")


@pytest.mark.parametrize(
    "load",
    [lambda file: Decider(file, "", device="cuda"), lambda file: Writer(file, [], "", 1, "cuda")],
    ids=["decider", "writer"],
)
def test_llama_cpp_built_for_the_cpu_is_refused(monkeypatch, load):
    monkeypatch.setattr(llama_cpp, "llama_supports_gpu_offload", lambda: False)
    with pytest.raises(OnRecordError, match=r"built without CUDA.*docs/gpu\.md"):
        load(Path("unread.gguf"))
