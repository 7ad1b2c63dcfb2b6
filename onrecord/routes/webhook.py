"""Events for the owner's own system, signed as the Standard Webhooks specification lays down."""

import base64
import hmac
import json
import time
from http import HTTPStatus

import httpx

from onrecord.errors import OnRecordError
from onrecord.routes.carrier import Undelivered, secret
from onrecord.routes.exchange import exchange
from onrecord.routes.outbox import Delivery
from onrecord.settings.routes import WebhookSettings

SECONDS = 15
SHORTEST_KEY = 24


class Webhook:
    def __init__(self, settings: WebhookSettings) -> None:
        self._url = settings.url
        # Several secrets give several signatures, so that one can be replaced with no gap.
        secrets = secret("notify.webhook.secret_env", settings.secret_env).split()
        self._keys = [_key(each, settings.secret_env) for each in secrets]

    def send(self, delivery: Delivery) -> None:
        body, timestamp = json.dumps(delivery.payload, separators=(",", ":")), str(int(time.time()))
        signed = f"{delivery.id}.{timestamp}.{body}".encode()
        signatures = (f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}" for key in self._keys)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": delivery.id,
            "webhook-timestamp": timestamp,
            "webhook-signature": " ".join(signatures),
        }
        status, _ = exchange(httpx.Request("POST", self._url, headers=headers, content=body), SECONDS)
        if not httpx.codes.is_success(status):
            raise Undelivered(f"The webhook answered with status {status}.", final=status == HTTPStatus.GONE)


def _key(written: str, variable: str) -> bytes:
    try:
        key = base64.b64decode(written.removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < SHORTEST_KEY:
        raise OnRecordError(
            f"The variable {variable} must hold whsec_ and then {SHORTEST_KEY} or more random bytes in base64. "
            'Make one with: echo "whsec_$(openssl rand -base64 32)"'
        )
    return key
