"""Settings of routes and notifications that are well formed and yet cannot work."""

import re
from collections.abc import Iterator
from email.utils import parseaddr
from string import Formatter
from urllib.parse import urlsplit

from phonenumbers import SUPPORTED_REGIONS

from onrecord.errors import OnRecordError
from onrecord.schedule import parse_hours
from onrecord.settings import Settings
from onrecord.settings.routes import GatewaySettings, MailSettings, Route
from onrecord.settings.web import THIS_MACHINE
from onrecord.store.phones import home_country

SUITED = {"transfer": {"to", "ring_seconds"}, "callback": {"say", "say_closed"}, "text": {"link", "item_link"}}
EXTENSION = r"[A-Za-z0-9+][A-Za-z0-9_]{0,39}"
PLACEHOLDERS = ("to", "digits", "text", "id", "token")


def route_mistakes(settings: Settings) -> Iterator[str]:
    for name, route in settings.routes.items():
        if name == "emergency":
            yield "routes.emergency: that name is kept for [[emergencies]]. Give the route another."
        yield from _route(f"routes.{name}", route, settings)
    notify = settings.notify
    if notify.mail:
        yield from _mail(notify.mail)
    if notify.webhook:
        yield from _endpoint("notify.webhook", notify.webhook.url, notify.webhook.unencrypted)
    if notify.sms:
        yield from _endpoint("notify.sms", notify.sms.url, notify.sms.unencrypted)
        yield from _gateway(notify.sms, settings)
    variables = {
        "mail.password_env": notify.mail and notify.mail.password_env,
        "webhook.secret_env": notify.webhook and notify.webhook.secret_env,
        "sms.token_env": notify.sms and notify.sms.token_env,
    }
    for key, variable in variables.items():
        if isinstance(variable, str) and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):
            yield f'notify.{key} takes the name of an environment variable, like "MY_SECRET", and not the secret.'


def _route(key: str, route: Route, settings: Settings) -> Iterator[str]:
    for kind, keys in SUITED.items():
        for setting in sorted(keys & route.model_fields_set) if kind != route.type else ():
            yield f'{key}.{setting} suits only type = "{kind}". Remove it, or change the type.'
    try:
        parse_hours("24/7" if route.hours is None else route.hours)
    except OnRecordError as error:
        yield str(error).replace("schedule.hours", f"{key}.hours")
    if route.say_closed and not settings.schedule:
        yield f"{key}.say_closed needs opening hours. Add [schedule], or remove it."
    if route.type == "transfer" and not re.fullmatch(EXTENSION, route.to):
        yield f'{key}.to must be an extension, like "201" or "reception": up to 40 letters, digits or underscores.'
    if route.type != "text":
        return
    if not settings.notify.sms:
        yield f"{key} has no gateway to send its texts. Add [notify.sms], or remove the route."
    if not _host(route.link) or _placeholders(route.link) != set():
        yield f'{key}.link must be the web address to send, like "https://example.com/contact".'
    if route.item_link and (not _host(route.item_link) or _placeholders(route.item_link) != {"reference"}):
        yield f'{key}.item_link must be a web address with {{reference}} in it: "https://example.com/{{reference}}".'


def _mail(mail: MailSettings) -> Iterator[str]:
    if not re.fullmatch(r"[\w.-]+|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:]*", mail.host):
        yield 'notify.mail.host must be a name or an address alone, like "smtp.example.com". The port has its own key.'
    for key, written in (("sender", mail.sender), *(("to", each) for each in mail.to)):
        address = parseaddr(written)[1]
        if not (written.isprintable() and written.count("@") == 1 and re.fullmatch(r"[!-~]+@[A-Za-z0-9.-]+", address)):
            yield f'notify.mail.{key}: {written!r} is not one mail address. Write it like "desk@example.com".'
    if bool(mail.user) != bool(mail.password_env):
        yield "notify.mail: user and password_env go together. Give both or neither."
    if mail.user and mail.security == "none" and mail.host not in THIS_MACHINE:
        yield 'notify.mail would send its password unencrypted. Set security = "starttls" or "tls".'


def _endpoint(key: str, url: str, unencrypted: bool) -> Iterator[str]:
    if not (host := _host(url)) or "{" in url:
        yield f'{key}.url must be a web address with no placeholders, like "https://example.com/path".'
    elif urlsplit(url).username is not None:
        yield f"{key}.url holds a user or a password. Remove it: secrets come from environment variables."
    elif urlsplit(url).scheme == "http" and host not in THIS_MACHINE and not unencrypted:
        yield f"{key}.url is not encrypted. Use https://, or on a network that you trust set unencrypted = true."


def _gateway(gateway: GatewaySettings, settings: Settings) -> Iterator[str]:
    used: set[str] = set()
    for key, template in gateway.templates():
        names = _placeholders(template)
        if names is None or not names.issubset(PLACEHOLDERS):
            known = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)
            yield f"notify.sms.{key} has a brace that is no placeholder. Known here: {known}."
        elif key.startswith("headers.") and (
            "text" in names or not re.fullmatch(r"[!-~]+\n[ -~]+", f"{key}\n{template}")
        ):
            yield f"notify.sms.{key} must be plain ASCII, and cannot hold {{text}}. Put the message in fields."
        used |= names or set()
    if "text" not in used or not used & {"to", "digits"}:
        yield 'notify.sms.fields must pass on the number and the message: { to = "{to}", text = "{text}" }.'
    if ("token" in used or gateway.user) and not gateway.token_env:
        yield "notify.sms.token_env is missing. Name the environment variable that holds the token or password."
    for country in set(gateway.countries) - SUPPORTED_REGIONS:
        yield f'notify.sms.countries: {country!r} is not a country code. Use one like "GB", "US" or "FR".'
    if not gateway.countries and not home_country(settings):
        yield 'notify.sms.countries is missing, and the time zone names no country. List them: ["GB"].'


def _host(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        return (
            parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 and url.split() == [url] else None
        )
    except ValueError:
        return None


def _placeholders(template: str) -> set[str] | None:
    """None if a brace is not part of a plain placeholder."""
    try:
        parts = [part for part in Formatter().parse(template) if part[1] is not None]
    except ValueError:
        return None
    return None if any(layout or conversion for _, _, layout, conversion in parts) else {str(p[1]) for p in parts}
