"""Starts a server in a process of its own, on a free loopback port, with a data folder that is thrown away."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from onrecord.errors import OnRecordError

ONRECORD = (sys.executable, "-c", "from pipeline.cli import main; main()")


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Popen
    data: Path
    log: Path
    start_seconds: float

    def wait_until_idle(self) -> None:
        """Until it has rendered the sentences that it knows in advance."""
        while self.process.cpu_percent(interval=1) > 10:
            pass


@contextmanager
def running_server(command: Sequence[str]) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as scratch:
        data, log, started = Path(scratch, "data"), Path(scratch, "log"), time.perf_counter()
        with log.open("wb") as output:
            environment = os.environ | {"ONRECORD_DATA": str(data)}
            process = psutil.Popen([*command, "--port", "0"], env=environment, stdin=subprocess.DEVNULL, stderr=output)
        try:
            while not (announced := re.search(r"answering at (\S+) ", log.read_text(errors="replace"))):
                if process.poll() is not None:
                    raise OnRecordError(f"The server did not start:\n{log.read_text(errors='replace')}")
                time.sleep(0.02)
            yield Server(announced[1], process, data, log, time.perf_counter() - started)
        finally:
            if process.poll() is None:
                process.send_signal(signal.SIGTERM)
                try:
                    process.wait(30)
                except psutil.TimeoutExpired:
                    process.kill()
