"""Real servers of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import httpx
import icalendar
import psycopg
import pytest
import radicale
import radicale.config

USER, PASSWORD = "owner", "s3cret-word"


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Radicale:
    """`meddle(environ, answer)` stands between a request and the server, and may return a status of its own."""

    def __init__(self, folder):
        (folder / "users").write_text(f"{USER}:{PASSWORD}\n")
        login = {"type": "htpasswd", "htpasswd_filename": str(folder / "users"), "htpasswd_encryption": "plain"}
        storage = {"filesystem_folder": str(folder)}
        configuration = radicale.config.load()
        configuration.update({"auth": login | {"delay": "0"}, "storage": storage}, "tests")
        self._application, self.meddle, self.requests = radicale.Application(configuration), None, []

        self._open = unanswered = set()

        class Server(ThreadingMixIn, WSGIServer):
            daemon_threads, request_queue_size = True, 128

            def process_request(self, request, address):
                unanswered.add(request)
                super().process_request(request, address)

            def shutdown_request(self, request):
                super().shutdown_request(request)
                unanswered.discard(request)

        class Quiet(WSGIRequestHandler):
            def log_message(self, *_):
                pass

        self._server = make_server("127.0.0.1", 0, self._respond, Server, Quiet)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self.home = f"http://127.0.0.1:{self._server.server_port}/{USER}/"
        self.client = httpx.Client(auth=(USER, PASSWORD), headers={"User-Agent": "staff"}, trust_env=False, timeout=60)

    def _respond(self, environ, start_response):
        def answer():
            return list(self._application(environ, lambda *head: heads.append(head)))

        heads, meddle = [], None
        if environ.get("HTTP_USER_AGENT") != "staff":
            self.requests.append(environ["REQUEST_METHOD"])
            meddle = self.meddle
        body = meddle(environ, answer) if meddle else answer()
        start_response(*((body, []) if isinstance(body, str) else heads[0]))
        return [] if isinstance(body, str) else body

    def settle(self):
        """Waits for every request that has been sent, even by a client that has died since."""
        self.client.options(self.home)
        until(lambda: not self._open)

    def calendar(self):
        return StaffCalendar(self.client, f"{self.home}{uuid.uuid4().hex}/")

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class StaffCalendar:
    """What a calendar app does."""

    def __init__(self, client, url):
        self._client, self.url = client, url
        client.request("MKCALENDAR", url).raise_for_status()

    def add(self, *events, zones=""):
        uid = uuid.uuid4().hex
        parts = "".join(f"BEGIN:VEVENT\nUID:{uid}\nDTSTAMP:20270101T000000Z\n{it}\nEND:VEVENT\n" for it in events)
        self._put(uid, f"BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:staff\n{zones}{parts}END:VCALENDAR\n")

    def events(self):
        return icalendar.Calendar.from_ical(self._client.get(self.url).raise_for_status().content).events

    def starts(self):
        return sorted(f"{event.start:%d %H:%M}" for event in self.events())

    def save(self, event, name=None):
        calendar = icalendar.Calendar.new()
        calendar.add_component(event)
        self._put(name or event.uid, calendar.to_ical())

    def delete(self, event):
        self._client.delete(f"{self.url}{event.uid}.ics").raise_for_status()

    def _put(self, name, content):
        self._client.put(f"{self.url}{name}.ics", content=content).raise_for_status()


class PostgreSQL:
    def __init__(self, folder):
        found = [shutil.which("pg_ctl"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), reverse=True)]
        if not (control := next(filter(None, found), None)):
            missing = pytest.fail if os.environ.get("CI") else pytest.skip
            missing("PostgreSQL is not installed: apt install postgresql")
        self._control, self._folder, self.port = control, folder, free_port()
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if self._user else ():
            shutil.chown(path, self._user)
        self._run("initdb", "-o", f"-U {USER} -A scram-sha-256 --pwfile=password -E UTF8 --no-locale --no-sync")

    def start(self):
        self._run("start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k '' -F")

    def stop(self):
        self._run("stop", "-w", "-m", "immediate")

    def database(self):
        """The URL of a new, empty one."""
        server, name = f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}", f"db_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, *arguments):
        subprocess.run([self._control, "-D", "data", "-s", *arguments], cwd=self._folder, user=self._user, check=True)


@contextmanager
def running_postgresql():
    with tempfile.TemporaryDirectory() as folder:
        server = PostgreSQL(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()
