"""The server's one listening socket, and its certificate."""

import ipaddress
import socket
import ssl
from pathlib import Path

from onrecord.errors import OnRecordError
from onrecord.settings import Settings


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        raise OnRecordError(f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port.") from error


def url_of(listener: socket.socket, secure: bool = False) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"{'https' if secure else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not (named := settings.web.certificate):
        return None
    certificate, key = (settings.folder / Path(name).expanduser() for name in (named, settings.web.key or named))
    for setting, path, kind in (("certificate", certificate, "CERTIFICATE"), ("key", key, "PRIVATE KEY")):
        try:
            found = f"{kind}-----".encode() in path.read_bytes()
        except OSError as error:
            raise OnRecordError(f"Cannot read {path}: {error.strerror}. Check web.{setting} in agent.toml.") from None
        if not found:
            raise OnRecordError(f"{path} holds no {kind.lower()} in PEM format. Check web.{setting} in agent.toml.")

    def passphrase() -> str:
        raise OnRecordError(f"{key} has a passphrase. Take it off with `openssl pkey -in OLD -out NEW`.")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, passphrase)
    except ssl.SSLError as error:
        raise OnRecordError(
            f"{certificate} and {key} cannot be used together ({error.reason or 'one is damaged'}). The key must be "
            "the one that the certificate was issued for, and the site's own certificate must come first in its file."
        ) from None
    return context
