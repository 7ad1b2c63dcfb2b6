"""The console's password and sessions. Only hashes are kept, so a copy of the store opens nothing."""

import hashlib
import hmac
import secrets
import unicodedata
from datetime import datetime, timedelta

from sqlalchemy import Engine, select

from onrecord.errors import OnRecordError
from onrecord.store.database import transaction
from onrecord.store.tables import passwords, sessions

SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 200
SESSION = timedelta(hours=12)
OWNER = "owner"


class Logins:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def has_password(self) -> bool:
        with transaction(self._engine) as connection:
            return connection.scalar(select(passwords.c.login)) is not None

    def set_password(self, password: str) -> None:
        """Ends every session."""
        if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
            raise OnRecordError(
                f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters, and this one has "
                f"{len(password)}. A few unrelated words make a good one."
            )
        salt = secrets.token_hex(16)
        stretched = _stretched(password, salt)
        with transaction(self._engine) as connection:
            connection.execute(sessions.delete())
            connection.execute(passwords.delete())
            connection.execute(passwords.insert().values(login=OWNER, salt=salt, hash=stretched))

    def sign_in(self, password: str, now: datetime) -> str | None:
        """A new session's token, or None if the password is wrong."""
        with transaction(self._engine) as connection:
            known = connection.execute(select(passwords)).first()
        if not known or not hmac.compare_digest(_stretched(password, known.salt), known.hash):
            return None
        token = secrets.token_urlsafe(32)
        with transaction(self._engine) as connection:
            connection.execute(sessions.delete().where(sessions.c.expires <= now))
            connection.execute(sessions.insert().values(hash=hashed(token), salt=known.salt, expires=now + SESSION))
        return token

    def is_open(self, token: str, now: datetime) -> bool:
        # The join also ends a session that was being opened with the old password just as that was changed.
        query = select(sessions.c.hash).join(passwords, passwords.c.salt == sessions.c.salt)
        with transaction(self._engine) as connection:
            return bool(connection.scalar(query.where(sessions.c.hash == hashed(token), sessions.c.expires > now)))

    def sign_out(self, token: str) -> None:
        with transaction(self._engine) as connection:
            connection.execute(sessions.delete().where(sessions.c.hash == hashed(token)))


def _stretched(password: str, salt: str) -> str:
    typed = unicodedata.normalize("NFKC", password).encode(errors="replace")
    return hashlib.scrypt(typed, salt=salt.encode(), n=2**15, r=8, p=3, maxmem=2**26).hex()


def hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
