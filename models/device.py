"""Makes sure that a GPU which was asked for is there. Left alone, llama.cpp would quietly run on the CPU, and
CTranslate2 would miss its libraries only at the first caller's first word."""

import ctypes
import sys

from onrecord.errors import OnRecordError

CUBLAS = "cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12"


def require_device(device: str) -> None:
    if device == "cpu":
        return
    import ctranslate2

    remedy = 'See "On a GPU" in docs/install.md, or set device = "cpu" under [models] in agent.toml.'
    if not ctranslate2.get_cuda_device_count():
        raise OnRecordError(f'device = "cuda", but no NVIDIA GPU with a driver for CUDA 12 was found. {remedy}')
    try:
        ctypes.CDLL(CUBLAS)
    except OSError:
        raise OnRecordError(f'device = "cuda", but {CUBLAS} of CUDA 12 could not be loaded. {remedy}') from None
