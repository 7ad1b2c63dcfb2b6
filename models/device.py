"""Makes sure that a GPU which was asked for is there. Left alone, llama.cpp would quietly run on the CPU, and
CTranslate2 would miss its libraries only at the first caller's first word."""

import ctypes
import sys

from onrecord.errors import OnRecordError

CUBLAS = "cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12"
REMEDY = 'See docs/gpu.md, or set device = "cpu" under [models] in agent.toml.'


def require_device(device: str) -> None:
    if device == "cpu":
        return
    import ctranslate2

    if not ctranslate2.get_cuda_device_count():
        raise OnRecordError(f'device = "cuda", but no NVIDIA GPU with a driver for CUDA 12 was found. {REMEDY}')
    try:
        ctypes.CDLL(CUBLAS)
    except OSError:
        raise OnRecordError(f'device = "cuda", but {CUBLAS} of CUDA 12 could not be loaded. {REMEDY}') from None


def gpu_layers(device: str) -> int:
    """How many of a model's layers llama.cpp is to put on the GPU: none, or -1 for all."""
    if device == "cpu":
        return 0
    import llama_cpp

    require_device(device)
    if not llama_cpp.llama_supports_gpu_offload():
        raise OnRecordError(f'device = "cuda", but llama-cpp-python was built without CUDA. {REMEDY}')
    return -1
