"""What an owner should read through. None of it fails the audit, since none of it makes the agent say a wrong thing."""

from collections.abc import Callable, Iterable, Iterator

from onrecord.audit.subject import Subject
from onrecord.errors import SourceUnavailable
from onrecord.settings import Settings


def listings(subject: Subject, with_sayings: bool) -> dict[str, list[str]]:
    lists: dict[str, Callable[[], Iterable[object]]] = {
        "left_out": subject.knowledge.left_out,
        "contradictions": subject.knowledge.contradictions,
        "unreadable_cells": subject.catalog.problems if subject.catalog else tuple,
        "routes": lambda: _routes(subject.settings),
    }
    if with_sayings:
        lists["sayings"] = lambda: (f"{origin}  {text}" for origin, text in dict.fromkeys(subject.sayings()))
    return {name: _lines(read) for name, read in lists.items()}


def _routes(settings: Settings) -> Iterator[str]:
    """In the order in which they are offered, each with when it is open and where it leads."""
    notify, business = settings.notify, settings.schedule and settings.schedule.hours
    channels = {"mail": notify.mail, "the webhook": notify.webhook}
    told = [name for name, channel in channels.items() if channel and "callback" in channel.events]
    for name, route in settings.routes.items():
        hours = route.hours or (route.type == "transfer" and business) or "at any time"
        leads = {
            "transfer": f"rings {route.to}, on phone calls only",
            "callback": f"is stored and sent on by {' and '.join(told)}" if told else "waits in the console, unsent",
            "text": f"sends {route.link}",
        }
        yield f"{name} ({hours}): a {route.type}, which {leads[route.type]}"


def _lines(read: Callable[[], Iterable[object]]) -> list[str]:
    try:
        return list(map(str, read()))
    except SourceUnavailable as error:
        return [f"Cannot tell. {error}"]
