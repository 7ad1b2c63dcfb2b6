"""Run inside a new network namespace: makes a spoken call to a server whose system calls are traced.

The namespace has loopback and nothing else. OWN is an address that it gives itself, as a target for the attempts which
show that the trace would catch one."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from evals.serving import ONRECORD, running_server
from evals.web_caller import dial

OWN = "192.0.2.1"
# From a child of a thread, and by a program that is not Python.
ATTEMPTS = f"""
import socket, subprocess, threading
thread = threading.Thread(target=subprocess.run, args=[["bash", "-c", "echo > /dev/tcp/{OWN}/443"]])
thread.start(), thread.join()
socket.socket(type=socket.SOCK_DGRAM).sendto(b"?", ("{OWN}", 53))
"""


def traced(file, *command):
    watched = "trace=connect,sendto,sendmsg,sendmmsg,io_uring_setup"
    return ["strace", "-D", "-f", "-q", "--seccomp-bpf", "-s", "0", "-e", watched, "-o", str(file), *command]


def is_a_figure_heard(message):
    return message.get("state") == "heard" and message["source"].startswith("catalog:")


async def call(url, question):
    async with dial(url) as caller:
        await caller.until(lambda: caller.sounds)
        caller.microphone.play(question)
        await caller.until(lambda: any(map(is_a_figure_heard, caller.messages)))
        (own,) = caller.connection.sctp.transport.transport.iceGatherer.getLocalCandidates()
        caller.send(type="text", text="That is all, goodbye.")
        await caller.until(lambda: caller.connection.connectionState == "closed")
    return {"source": next(filter(is_a_figure_heard, caller.messages))["source"], "caller": [own.ip, own.port]}


def main(folder):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "add", OWN, "dev", "lo"], check=True)
    subprocess.run(traced(folder / "attempts", sys.executable, "-c", ATTEMPTS), check=True, capture_output=True)
    with running_server(traced(folder / "server", *ONRECORD, "serve")) as server:
        result = asyncio.run(call(server.url, np.load(folder / "question.npy")))
    routes = subprocess.check_output(["ip", "route"], text=True)
    print(json.dumps(result | {"exit": server.process.wait(), "routes": routes}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
