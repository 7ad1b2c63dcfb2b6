"""Reaches the owner's own system, over HTTP or through a Python function, and judges its answer."""

import asyncio
import json
import logging
import os
import ssl
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from string import Formatter
from typing import Any
from urllib.parse import urlsplit

from onrecord.errors import OnRecordError
from onrecord.plugins import load
from onrecord.settings import Transaction
from onrecord.settings.web import THIS_MACHINE
from onrecord.writes import Outcome

log = logging.getLogger(__name__)

LARGEST_ANSWER = 65_536
LATE_SECONDS = 30
"""How long an HTTP answer is still awaited, for the record, after the caller was told that none came."""
UNDECIDED_STATUSES = (408, 409)
"""Client errors that do not show that nothing was done: 409 is how a server says that the key is in progress."""


class Tool:
    """One transaction's way out. A mistake in its settings is found when the agent starts, not during a call."""

    def __init__(self, name: str, transaction: Transaction, folder: Path) -> None:
        self.name = name
        self.transaction = transaction
        self._needed = {field for _, field, _, _ in Formatter().parse(transaction.done) if field}
        if not self._needed:
            raise OnRecordError(
                f"transactions.{name}.done names nothing from the result, so any answer would count as success. "
                'Use a value that only a success returns: "Order {order_number} is cancelled."'
            )
        self._function = transaction.python and load(f"transactions.{name}.python", transaction.python, folder)
        self._headers = _authorisation(name, transaction)

    def allows(self, values: Mapping[str, Any]) -> bool:
        """The dialogue sends amounts above a limit to a person. This is the same rule, at the last moment."""
        slots = self.transaction.slots
        return values.keys() == slots.keys() and all(
            slot.limit is None or 0 <= Decimal(str(values[name])) <= slot.limit for name, slot in slots.items()
        )

    def send(self, values: Mapping[str, Any], key: str) -> Outcome:
        try:
            if self._function:
                return self._judge(json.dumps(self._function(dict(values), key), default=str))
            return asyncio.run(self._post(values, key))
        except Exception as error:
            # The message may quote the caller's values, so only its type is logged.
            return self._not_done(Outcome("unknown"), f"it ended in {type(error).__name__}")

    async def _post(self, values: Mapping[str, Any], key: str) -> Outcome:
        import httpx

        seconds = self.transaction.timeout_seconds
        headers = {"Idempotency-Key": key, "Accept-Encoding": "identity"} | self._headers
        client = httpx.AsyncClient(
            timeout=httpx.Timeout(None, connect=seconds),
            follow_redirects=False,
            trust_env=False,
            verify=ssl.create_default_context(),
        )
        try:
            # httpx's own timeouts start again with every byte that arrives.
            async with (
                asyncio.timeout(seconds + LATE_SECONDS),
                client,
                client.stream("POST", str(self.transaction.url), json=dict(values), headers=headers) as response,
            ):
                if response.status_code not in (200, 201):
                    declined = response.is_client_error and response.status_code not in UNDECIDED_STATUSES
                    outcome = Outcome("failed" if declined else "unknown")
                    return self._not_done(outcome, f"its status was {response.status_code}")
                body = b""
                async for chunk in response.aiter_raw():
                    body += chunk
                    if len(body) > LARGEST_ANSWER:
                        break
        except httpx.ConnectError, httpx.ConnectTimeout:
            return self._not_done(Outcome("failed"), "its server could not be reached")
        return self._judge(body)

    def _judge(self, answer: str | bytes) -> Outcome:
        if len(answer) > LARGEST_ANSWER:
            return self._not_done(Outcome("unknown"), f"its answer is over {LARGEST_ANSWER} bytes")
        result = json.loads(answer, parse_constant=lambda _: None)
        if not isinstance(result, dict):
            return self._not_done(Outcome("unknown"), "its answer is not a JSON object")
        if result.get("error"):
            return Outcome("failed", result)
        if missing := sorted(name for name in self._needed if not _speakable(result.get(name))):
            return self._not_done(Outcome("unknown"), f"its answer lacks {', '.join(missing)}")
        return Outcome("done", result)

    def _not_done(self, outcome: Outcome, reason: str) -> Outcome:
        log.warning("The outcome of %s is %s: %s", self.name, outcome.status, reason)
        return outcome


def _speakable(value: object) -> bool:
    return type(value) in (str, int, float) and bool(str(value).strip())


def _authorisation(name: str, transaction: Transaction) -> dict[str, str]:
    if not (transaction.url and transaction.token_env):
        return {}
    url = urlsplit(transaction.url)
    if url.scheme == "http" and url.hostname not in THIS_MACHINE:
        raise OnRecordError(f"transactions.{name}.url would send its token unencrypted. Use https://.")
    if not (token := os.environ.get(transaction.token_env, "").strip()):
        raise OnRecordError(f"transactions.{name} needs its token. Set the variable {transaction.token_env}.")
    return {"Authorization": f"Bearer {token}"}
