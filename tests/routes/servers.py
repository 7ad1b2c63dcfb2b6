"""Real mail and HTTP servers on loopback, which keep what they are sent and can be made to misbehave."""

import json
import threading
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.store.servers import free_port

SECRET = "whsec_" + "c2VjcmV0" * 5
TOKEN, PASSWORD = "gateway-token", "mail password"


@dataclass
class Received:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Web:
    def __init__(self, tls=None):
        self.reset()
        web = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, answer, ready = web.status, web.answer, web.ready
                web.received.append(Received(self.command, self.path, self.headers, body))
                ready.wait()
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.send_header("Content-Length", str(len(answer)))
                self.end_headers()
                self.wfile.write(answer)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self._server.server_port}/in"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def reset(self):
        self.received, self.status, self.answer = [], 200, b"{}"
        self.ready = threading.Event()
        """While it is cleared, requests hang."""
        self.ready.set()

    def close(self):
        self.ready.set()
        self._server.shutdown()
        self._server.server_close()


class Smtp:
    def __init__(self, port=None, **options):
        self.received, self.recipients, self.logins, self.unknown = [], [], [], set()
        self.port = port or free_port()
        self._controller = Controller(
            self, "127.0.0.1", self.port, ready_timeout=60, authenticator=self._authenticate, **options
        )
        self._controller.start()

    def _authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append(login.login.decode())
        return AuthResult(success=login.password.decode() == PASSWORD, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.recipients.append(envelope.rcpt_tos)
        self.received.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def close(self):
        self._controller.stop()
