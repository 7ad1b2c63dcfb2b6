"""Lets sound go before thought. A late answer is a pause, but a late packet is a hole in a word."""

import os
import sys

NICENESS = 5
SWITCH_INTERVAL = 0.0005
"""Seconds. The event loop gives up Python's lock at every packet, and would wait 5 ms each time to get it back."""


def give_way() -> None:
    """For this thread and those that it starts. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        os.nice(NICENESS)


def switch_threads_promptly() -> None:
    sys.setswitchinterval(SWITCH_INTERVAL)
