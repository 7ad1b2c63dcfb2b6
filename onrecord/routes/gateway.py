"""Text messages, through any service that takes one in an HTTP request."""

from datetime import UTC, datetime, timedelta
from typing import Any

import httpx

from onrecord.routes.carrier import Undelivered, secret
from onrecord.routes.exchange import exchange
from onrecord.routes.outbox import Delivery
from onrecord.settings.routes import GatewaySettings

FRESH = timedelta(hours=1)
"""After this a text would be a surprise, perhaps at night, and is not sent."""
MENDABLE = (401, 402, 403, 404, 405, 408, 429)
"""Client errors that concern the account, the address or the moment. Any other is a refusal of this one message."""


class Gateway:
    def __init__(self, settings: GatewaySettings) -> None:
        self._settings = settings
        self._token = secret("notify.sms.token_env", settings.token_env) if settings.token_env else ""

    def send(self, delivery: Delivery) -> None:
        if datetime.now(UTC) - delivery.at > FRESH:
            raise Undelivered(f"It is over an hour old, and is not sent. {delivery.problem or ''}".strip(), final=True)
        status, answer = exchange(self._request(delivery), self._settings.timeout_seconds)
        if not httpx.codes.is_success(status):
            refused = httpx.codes.is_client_error(status) and status not in MENDABLE
            raise Undelivered(f"The gateway answered with status {status}.", final=refused)
        if self._settings.expect not in answer:
            # It may have been sent all the same, and a wrong `expect` must not send it again and again.
            raise Undelivered("The gateway's answer lacks what notify.sms.expect asks for.", final=True)

    def _request(self, delivery: Delivery) -> httpx.Request:
        settings, to = self._settings, delivery.phone
        values = {"to": to, "digits": to[1:], "text": delivery.payload["text"], "id": delivery.id, "token": self._token}
        fields: dict[str, Any] = {
            name: template.format_map(values) if isinstance(template, str) else [t.format_map(values) for t in template]
            for name, template in settings.fields.items()
        }
        headers = httpx.Headers({"Idempotency-Key": delivery.id})
        if self._token and not any("{token}" in template for _, template in settings.templates()):
            headers["Authorization"] = f"Bearer {self._token}"
        headers.update({name: template.format_map(values) for name, template in settings.headers.items()})
        match settings.format:
            case "json":
                request = httpx.Request("POST", settings.url, headers=headers, json=fields)
            case "form":
                request = httpx.Request("POST", settings.url, headers=headers, data=fields)
            case "query":
                request = httpx.Request("GET", httpx.URL(settings.url).copy_merge_params(fields), headers=headers)
        return next(httpx.BasicAuth(settings.user, self._token).auth_flow(request)) if settings.user else request
