"""Loads a GGUF model into llama.cpp, in a way that is safe on whatever processor it was compiled for."""

from typing import Any

import llama_cpp


class Llama(llama_cpp.Llama):
    """Keeps weights away from the AMX kernels of recent Xeons. GCC 12 optimises their tile set-up away, and the first
    batch then dies of an illegal instruction. The base class has no argument for this."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "model_params" and b"AMX" in llama_cpp.llama_print_system_info():
            value.use_extra_bufts = False
        super().__setattr__(name, value)
