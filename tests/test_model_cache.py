import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from models.cache import prepared


def test_an_interrupted_build_is_redone_and_a_finished_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("ONRECORD_CACHE", str(tmp_path))

    def interrupted(folder):
        (folder / "half").write_text("")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        prepared("maker/model", interrupted)
    folder = prepared("maker/model", lambda folder: (folder / "whole").write_text(""))
    assert [path.name for path in folder.iterdir()] == ["whole"]
    assert prepared("maker/model", interrupted) == folder


class Mirror(BaseHTTPRequestHandler):
    """A hub whose every model has one file."""

    def do_HEAD(self):
        commit, body = "a" * 40, b"{}"
        if "/tree/" in self.path:
            body = json.dumps([{"type": "file", "path": "config.json", "size": 2, "oid": commit}]).encode()
        elif self.path.startswith("/api/"):
            body = json.dumps({"id": "maker/model", "sha": commit}).encode()
        self.send_response(200)
        for name, value in {"ETag": f'"{commit}"', "X-Repo-Commit": commit, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


def test_a_model_is_fetched_from_a_mirror_whose_timeout_is_years(tmp_path):
    fetch = f"from models.cache import *\nwith published('maker/model', ['*.json'], Path({str(tmp_path)!r})) as folder:"
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{mirror.server_port}", "HF_HUB_ETAG_TIMEOUT": "1500000000"}
        command = [sys.executable, "-c", f"{fetch} print((folder / 'config.json').read_text())"]
        done = subprocess.run(
            command, env=hub | {"HF_HOME": str(tmp_path)}, capture_output=True, text=True, check=False
        )
        mirror.shutdown()
    assert done.stdout == "{}\n", done.stderr
    assert not (tmp_path / "download").exists()
