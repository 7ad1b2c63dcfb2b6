"""Loads a GGUF model into llama.cpp, in a way that is safe on whatever processor it was compiled for."""

from pathlib import Path
from typing import Any

import llama_cpp

from models.device import gpu_layers


class _WithoutAmx(llama_cpp.Llama):
    """Keeps weights away from the AMX kernels of recent Xeons. GCC 12 optimises their tile set-up away, and the first
    batch then dies of an illegal instruction. The base class has no argument for this."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "model_params" and b"AMX" in llama_cpp.llama_print_system_info():
            value.use_extra_bufts = False
        super().__setattr__(name, value)


def load_llama(model: Path, threads: int, device: str = "cpu", **options: Any) -> llama_cpp.Llama:
    layers = gpu_layers(device)
    return _WithoutAmx(
        str(model), n_threads=threads, n_threads_batch=threads, n_gpu_layers=layers, verbose=False, **options
    )
