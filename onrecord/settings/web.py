"""Who may use the call page, how much, and by which way they reach it."""

import re
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    HttpUrl,
    IPvAnyAddress,
    IPvAnyNetwork,
    NonNegativeFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from onrecord.settings.section import Section

THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
"""The hosts to which a secret may go unencrypted."""


def _as_origin(text: str) -> str:
    """As a browser writes it. It goes into a response header, so nothing else may pass."""
    try:
        written = str(HttpUrl(text))
    except ValidationError:
        written = ""
    if not re.fullmatch(r"https?://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d+)?/", written):
        raise PydanticCustomError("origin", 'give one site, with no path or wildcard, like "https://www.example.com"')
    return written.removesuffix("/")


Origin = Annotated[str, AfterValidator(_as_origin)]
Port = Annotated[int, Field(ge=1024, le=65535)]


class WebSettings(Section):
    page: bool = True
    """Whether there is a call page. An agent that only answers the phone needs none."""
    url: Origin | None = None
    """The address that callers type, where that is a name or a reverse proxy."""
    embed: tuple[Origin, ...] = ()
    """The sites that may show the call page in a frame."""
    certificate: str | None = None
    """A PEM file, with any intermediate certificates. The server then speaks HTTPS only."""
    key: str | None = None
    """Default: in the certificate's file."""
    proxies: tuple[IPvAnyNetwork, ...] = Field(("127.0.0.1", "::1"), validate_default=True)
    """Whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed."""
    media_address: IPvAnyAddress | None = None
    """This machine's address for the sound. Default: the one at which the page reached the server."""
    nat_address: IPvAnyAddress | None = None
    """The outside address of a router that forwards `media_ports`."""
    media_ports: tuple[Port, ...] = ()
    """The first and last UDP port. Default: any free one."""
    calls_per_hour: PositiveInt = 20
    """From one address. Like the next two, it holds only once other machines can reach the server."""
    calls_at_once: PositiveInt = 2
    call_minutes: float = Field(15, gt=0, le=30)
    metrics_token_env: str = "ONRECORD_METRICS_TOKEN"
    """The environment variable that holds the bearer token for /metrics."""
    drain_seconds: NonNegativeFloat = 300
    """How long calls may go on after SIGTERM."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        ports = self.media_ports
        if ports and (len(ports) != 2 or ports[0] > ports[1]):
            raise PydanticCustomError("web", "media_ports must give the first and the last port: [50000, 50019]")
        if self.key and not self.certificate:
            raise PydanticCustomError("web", "a key needs its certificate. Add certificate, or remove key")
        if any(address and address.is_unspecified for address in (self.media_address, self.nat_address)):
            raise PydanticCustomError(
                "web", "callers send their sound to media_address and nat_address: name real ones"
            )
        return self
