"""Where a caller is sent when the agent cannot help, and how staff are told."""

from typing import Literal, get_args

from pydantic import Field as Setting
from pydantic import PositiveInt

from onrecord.settings.section import Section

RouteType = Literal["transfer", "callback", "text"]
Topic = Literal["callback", "booking", "transfer"]


class Route(Section):
    type: RouteType = "callback"
    hours: str | None = None
    """When it is open, written like `schedule.hours`. Default: the business's for a transfer, else always."""
    to: str = ""
    """A transfer's extension."""
    ring_seconds: float = Setting(20, ge=1, le=120)
    say: str = ""
    """The owner's own promise, spoken once a callback request is stored."""
    say_closed: str = ""
    """Replaces `say` while the business is closed."""
    link: str = ""
    """What a text holds."""
    item_link: str = ""
    """Replaces `link` while an item is under discussion. It has `{reference}` in it."""


class MailSettings(Section):
    host: str
    port: int | None = Setting(None, ge=1, le=65535)
    """Default: the usual one for `security`."""
    security: Literal["starttls", "tls", "none"] = "starttls"
    user: str | None = None
    password_env: str | None = None
    sender: str
    to: tuple[str, ...] = Setting(min_length=1)
    events: tuple[Topic, ...] = get_args(Topic)


class WebhookSettings(Section):
    url: str
    secret_env: str
    events: tuple[Topic, ...] = get_args(Topic)
    unencrypted: bool = False
    """Allows `http://` to another machine."""


class GatewaySettings(Section):
    """An HTTP service that sends text messages. `fields` and `headers` are templates."""

    url: str
    format: Literal["json", "form", "query"] = "json"
    """`query` makes a GET request, and the others a POST."""
    fields: dict[str, str | tuple[str, ...]] = {"to": "{to}", "text": "{text}"}
    headers: dict[str, str] = {}
    user: str | None = None
    """Makes the token the password of HTTP basic authentication."""
    token_env: str | None = None
    expect: str = ""
    """Text that the answer must hold, for a gateway that reports its errors with status 200."""
    timeout_seconds: float = Setting(5, gt=0, le=15)
    unencrypted: bool = False
    confirmations: bool = True
    """Whether a text is offered after each booking, move and cancellation."""
    countries: tuple[str, ...] = ()
    """Whose mobile numbers may be texted. Default: the business's own."""
    per_call: PositiveInt = 2
    per_number: PositiveInt = 4
    """In any 24 hours, like `per_day`."""
    per_day: PositiveInt = 100

    def templates(self) -> list[tuple[str, str]]:
        """Each template, after its key."""
        fields = [(f"fields.{k}", t) for k, v in self.fields.items() for t in ([v] if isinstance(v, str) else v)]
        return fields + [(f"headers.{name}", template) for name, template in self.headers.items()]


class NotifySettings(Section):
    mail: MailSettings | None = None
    webhook: WebhookSettings | None = None
    sms: GatewaySettings | None = None
