"""`onrecord serve`."""

import ipaddress
import socket
import sys
from contextlib import suppress
from typing import Annotated

import typer

from onrecord.errors import OnRecordError
from pipeline.commands import AgentFolder


def serve(
    agent: AgentFolder = None,
    host: Annotated[str, typer.Option(help="The only address to listen on, for the page and for media.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 7860,
    calls: Annotated[int, typer.Option(min=1, help="Calls at once. One more is told that the lines are busy.")] = 8,
) -> None:
    """Answer calls from the call page."""
    from onrecord.config import load_settings

    settings = load_settings(agent)
    with _bind(host, port) as listener:
        import uvicorn

        from pipeline.server import create_app
        from pipeline.switchboard import Switchboard

        app = create_app(Switchboard.load(settings, calls), host)
        config = uvicorn.Config(
            app, ws="none", log_config=None, access_log=False, proxy_headers=False, timeout_graceful_shutdown=5
        )
        print(f"{settings.name} is answering at {_address(listener)} (up to {calls} calls at once)", file=sys.stderr)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _bind(host: str, port: int) -> socket.socket:
    """Before the models load, so that a port in use is reported at once."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        raise OnRecordError(f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port.") from error


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
