"""Settings that are well formed and yet cannot work."""

import re
from collections.abc import Iterator
from string import Formatter
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from babel.numbers import list_currencies

from onrecord.catalog.formula import computing_order
from onrecord.catalog.sources import is_url
from onrecord.errors import OnRecordError, suggestion
from onrecord.language import languages
from onrecord.routes.mistakes import route_mistakes
from onrecord.schedule import Schedule
from onrecord.settings import NUMERIC, CatalogSettings, Settings, Transaction


def find_mistakes(settings: Settings) -> Iterator[str]:
    if not settings.name.strip():
        yield "name is empty. Give the business's name, as the greeting should say it."
    if settings.language not in languages():
        yield f"language: there is no pack for {settings.language!r}. Choose from: {', '.join(languages())}."
    yield from _currency_mistakes("currency", settings.currency)
    try:
        ZoneInfo(settings.timezone)
    except KeyError, ValueError, OSError:
        zones = sorted(available_timezones())
        city = [zone for zone in zones if zone.lower().endswith("/" + settings.timezone.lower().replace(" ", "_"))]
        hint = suggestion(next(iter(city), settings.timezone), zones) or ' Write it like "Europe/Paris".'
        yield f"timezone: {settings.timezone!r} is not a time zone.{hint}"
    if settings.floor.check_back > settings.floor.answer:
        yield f"floor.check_back is above floor.answer. Lower it to {settings.floor.answer} or less."
    if settings.catalog:
        yield from _catalog_mistakes(settings.catalog, settings.currency)
    try:
        Schedule(settings.model_copy(update={"timezone": "UTC"}))  # A wrong zone has its own message.
    except OnRecordError as error:
        yield str(error)
    for name, appointment in settings.appointments.items():
        if not settings.schedule:
            yield f'appointments.{name} needs opening hours. Add [schedule] with hours = "Mo-Fr 09:00-17:00".'
        if appointment.item and not settings.catalog:
            yield f"appointments.{name} is about a catalog item, and there is no [catalog]. Set item = false."
        if appointment.notice_minutes >= appointment.days_ahead * 24 * 60:
            yield f"appointments.{name}.notice_minutes reaches past days_ahead, so nothing can be booked. Lower it."
    for name, transaction in settings.transactions.items():
        yield from _transaction_mistakes(f"transactions.{name}", transaction, settings)
    yield from route_mistakes(settings)
    for number, emergency in enumerate(settings.emergencies, 1):
        if not emergency.say.strip():
            yield f"emergencies[{number}].say is empty. Write the instruction that the caller must hear."


def _currency_mistakes(key: str, currency: str | None) -> Iterator[str]:
    if currency is not None and currency not in (known := list_currencies()):
        hint = f" Did you mean {currency.upper()!r}?" if currency.upper() in known else ""
        yield f'{key}: {currency!r} is not a currency code.{hint} Use one like "USD", "EUR" or "GBP".'


def _catalog_mistakes(catalog: CatalogSettings, currency: str) -> Iterator[str]:
    listed = list(catalog.fields)
    if catalog.max_age_days and is_url(catalog.source) and not catalog.source.startswith("sqlite"):
        yield "catalog.max_age_days: a database server does not tell its age. Remove it, or use expires."
    for key, columns in (("price", catalog.price), ("summary", catalog.summary)):
        for column in columns:
            if column not in listed:
                yield f"catalog.{key}: {column!r} is missing from [catalog.fields].{suggestion(column, listed)}"
            elif key == "price" and catalog.fields[column].type != "money":
                yield f'catalog.price: {column!r} is not money. Remove it, or give it type = "money".'
    for column, values in catalog.only.items():
        if not values:
            yield f'catalog.only.{column} is empty, which hides every row. List the values to show: ["available"].'
    for column, field in catalog.fields.items():
        key = f"catalog.fields.{column}"
        yield from _currency_mistakes(f"{key}.currency", field.currency)
        suited = {
            "currency": {"money"},
            "per": NUMERIC,
            "unit": NUMERIC - {"money"},
            "values": {"choice", "list"},
            "ranked": {"choice"},
            "say_no": {"yes_no"},
        }
        for setting, types in suited.items():
            if getattr(field, setting) and field.type not in types:
                yield f"{key}.{setting} suits only the type {' or '.join(sorted(types))}. Remove it."
        yield from _template_mistakes(f"{key}.say", field.say, ["item", "value"])
        yield from _template_mistakes(f"{key}.say_no", field.say_no, ["item", "value"])
        if field.say and field.type != "yes_no" and "{value}" not in field.say:
            yield f"{key}.say never gives the value. Put {{value}} where the catalog's value goes."
    try:
        computing_order(catalog.fields, currency)
    except OnRecordError as error:
        yield str(error)


def _transaction_mistakes(key: str, transaction: Transaction, settings: Settings) -> Iterator[str]:
    if transaction.tier != "person":
        if bool(transaction.url) == bool(transaction.python):
            yield f'{key} needs one endpoint: either url = "https://..." or python = "module:function".'
        if not transaction.done:
            yield f"{key}.done is missing. Write what is said on success, with {{names}} from the endpoint's result."
        if transaction.tier == "read_back" and not transaction.read_back:
            yield f"{key}.read_back is missing. Write what the caller agrees to, with each slot in {{braces}}."
    if transaction.url and not _is_web_address(transaction.url):
        yield f'{key}.url is not a web address. Write it like "https://example.com/orders".'
    if transaction.python and not re.fullmatch(r"[\w.]+:[\w.]+", transaction.python):
        yield f'{key}.python is not an entry point. Write it like "orders:cancel".'
    yield from _template_mistakes(f"{key}.read_back", transaction.read_back, list(transaction.slots))
    yield from _template_mistakes(f"{key}.done", transaction.done, None)
    for name, slot in transaction.slots.items():
        if transaction.tier == "read_back" and transaction.read_back and f"{{{name}}}" not in transaction.read_back:
            yield f"{key}.read_back leaves out {{{name}}}. Add it, so that the caller hears all that is sent."
        if (slot.type == "choice") != bool(slot.choices):
            yield f'{key}.slots.{name}: type = "choice" and choices = [...] go together. Give both or neither.'
        if slot.type == "item" and not settings.catalog:
            yield f"{key}.slots.{name} asks for a catalog item, and there is no [catalog]. Change its type."
        if slot.limit is not None and slot.type not in ("money", "count"):
            yield f"{key}.slots.{name}.limit suits only the type money or count. Remove it, or change the type."


def _is_web_address(url: str) -> bool:
    try:
        return urlsplit(url).scheme in ("http", "https") and bool(urlsplit(url).hostname)
    except ValueError:
        return False


def _template_mistakes(key: str, template: str, names: list[str] | None) -> Iterator[str]:
    """With no `names`, any plain name will do."""
    try:
        parts = list(Formatter().parse(template))
    except ValueError:
        yield f"{key} has a brace that is not matched. Write placeholders like {{this}}."
        return
    for _, name, layout, conversion in parts:
        if name is not None and (layout or conversion or not name.isidentifier()):
            yield f"{key}: a placeholder is a plain name in braces, like {{this}}. Correct {{{name}...}}."
        elif name is not None and names is not None and name not in names:
            known = ", ".join(f"{{{known}}}" for known in names) or "none"
            yield f"{key}: {{{name}}} is not a placeholder.{suggestion(name, names)} Known here: {known}."
