"""Who may put calls through. Whoever can is believed about the caller's number."""

import base64
import os
import secrets
from dataclasses import dataclass, field

from starlette.requests import HTTPConnection

from onrecord.errors import OnRecordError
from onrecord.settings.phone import PhoneSettings
from pipeline.addresses import is_proxied

SHORTEST_PASSWORD = 16
"""Too long to guess. Locking guessers out instead would let anyone lock the phone system out."""


@dataclass(frozen=True)
class Access:
    variable: str
    password: str = field(repr=False)
    exposed: bool

    @classmethod
    def of(cls, settings: PhoneSettings, exposed: bool) -> Access:
        password = os.environ.get(settings.password_env, "").strip()
        if 0 < len(password) < SHORTEST_PASSWORD:
            raise OnRecordError(
                f"{settings.password_env} needs at least {SHORTEST_PASSWORD} characters. "
                "Make one with: openssl rand -hex 16"
            )
        return cls(settings.password_env, password, exposed)

    def objection(self, connection: HTTPConnection) -> str | None:
        # A browser names the page's origin on every socket and every POST. Asterisk never does.
        if "origin" in connection.headers:
            return "A web page cannot use the phone line."
        if self.password:
            given = _password(connection.headers.get("authorization", ""))
            matches = secrets.compare_digest(given, os.fsencode(self.password))
            return None if matches else f"Give Asterisk the password that is in {self.variable}."
        if self.exposed or is_proxied(connection):
            return f"Off localhost, the phone line needs a password. Set {self.variable}."
        return None


def _password(authorization: str) -> bytes:
    scheme, _, credentials = authorization.partition(" ")
    try:
        return base64.b64decode(credentials).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
