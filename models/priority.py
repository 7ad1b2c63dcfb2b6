"""How the cores are shared. Sound goes first: a late answer is a pause, but a late packet is a hole in a word."""

import os
import sys

NICENESS = 5
CALLS_A_CORE = 2
SWITCH_INTERVAL = 0.0005
"""Seconds. The event loop gives up Python's lock at every packet, and would wait 5 ms each time to get it back."""


def give_way() -> None:
    """For this thread and those that it starts. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        os.nice(NICENESS)


def is_crowd(calls: int, device: str) -> bool:
    """A model's threads wait for one another at every layer. With this many calls one of them is always off its core,
    and the models get more done with a thread each."""
    return device == "cpu" and calls > CALLS_A_CORE * (os.process_cpu_count() or 1)


def switch_threads_promptly() -> None:
    sys.setswitchinterval(SWITCH_INTERVAL)
