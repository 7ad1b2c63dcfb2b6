"""Where a request comes from, and whether other machines can reach the server at all."""

from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from starlette.requests import HTTPConnection

from onrecord.settings.web import WebSettings

PROXY_MARKS = ("x-forwarded-for", "x-forwarded-host", "x-real-ip", "forwarded", "via")


def as_address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(name)
    except ValueError:
        return None
    return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address


def is_local(name: str) -> bool:
    return address.is_loopback if (address := as_address(name)) else name.lower() == "localhost"


def is_exposed(web: WebSettings, host: str) -> bool:
    """Behind a reverse proxy, a server on loopback is as public as any."""
    return web.url is not None or not is_local(host)


def host_of(request: HTTPConnection) -> str:
    """The name that the client asked for."""
    named = request.headers.get("host", "").lower()
    return named[1:].partition("]")[0] if named.startswith("[") else named.partition(":")[0]


def client_of(request: HTTPConnection) -> str:
    """For limits. One IPv6 household has a whole /64 to choose addresses from."""
    address = as_address(request.client.host if request.client else "")
    return str(IPv6Network((int(address), 64), strict=False) if isinstance(address, IPv6Address) else address)


def is_proxied(request: HTTPConnection) -> bool:
    return any(mark in request.headers for mark in PROXY_MARKS)


def is_private(request: HTTPConnection) -> bool:
    """Whether what is said on this connection stays off the network in the clear. A proxy on this machine that does
    not say whom it speaks for still gives itself away by the name."""
    if request.scope["scheme"] in ("https", "wss"):
        return True
    return request.client is not None and is_local(request.client.host) and is_local(host_of(request))
