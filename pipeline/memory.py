"""Keeps a long-running server's memory flat."""

import ctypes
import gc
import platform


def settle() -> None:
    """Call once everything is loaded. Later collections then pass over none of it, and take milliseconds."""
    gc.collect()
    gc.freeze()


def release() -> None:
    """A finished call is a tangle of cycles that holds codecs and their threads. The collector counts objects rather
    than bytes, so it would let dozens of calls pile up, and glibc would then keep the freed pages."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
