"""Finds, before the models load, what would keep callers from getting through."""

import logging
import os

from onrecord.errors import OnRecordError
from onrecord.settings import Settings
from pipeline.addresses import is_exposed, is_local
from pipeline.listening import listen, tls_context
from pipeline.media import Media

log = logging.getLogger(__name__)

SHORTEST_TOKEN = 16


def check_serving(settings: Settings, host: str, port: int, capacity: int) -> None:
    web = settings.web
    # Not kept open: while the models load, a phone system is better refused, and rings a person, than kept waiting.
    listen(host, port).close()
    tls_context(settings)
    if 0 < len(os.environ.get(web.metrics_token_env, "")) < SHORTEST_TOKEN:
        raise OnRecordError(
            f"${web.metrics_token_env} needs {SHORTEST_TOKEN} characters or more. Make one with `openssl rand -hex 24`."
        )
    if not web.page:
        return
    if web.url and is_local(host) and not web.media_address:
        raise OnRecordError(
            f"Callers reach the page at {web.url}, but a proxy does not carry their sound, and {host} is closed to "
            "them. Set media_address under [web] in agent.toml to this machine's address on the network."
        )
    media = Media.of(web, host)
    if web.media_ports and len(media.ports) < capacity:
        raise OnRecordError(
            f"web.media_ports holds {len(media.ports)} ports, and each of {capacity} calls needs one. Widen it, or "
            "lower --calls."
        )
    if web.media_address:
        media.bind().close()
    if is_exposed(web, host) and not (web.certificate or (web.url or "").startswith("https:")):
        log.warning("Without HTTPS, other machines get no microphone on the call page and no console: docs/serving.md")
