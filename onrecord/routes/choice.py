"""Which routes can take a caller right now, and which one the caller's words ask for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from onrecord.hearing.phrasebook import Phrasebook
from onrecord.hearing.utterance import Utterance, tongue
from onrecord.language import pack
from onrecord.routes.texts import Texts
from onrecord.schedule import Schedule
from onrecord.settings import ScheduleSettings, Settings
from onrecord.settings.routes import Route, RouteType
from onrecord.transfer import Operator


@dataclass(frozen=True)
class Line:
    """What a call's connection allows."""

    call: str = ""
    operator: Operator | None = None


def hours_of(route: Route, settings: Settings) -> Schedule | None:
    """None if it is always open. The business's closed days also close a route that has hours of its own."""
    if route.hours is None:
        return Schedule(settings) if route.type == "transfer" and settings.schedule else None
    own = ScheduleSettings(hours=route.hours, closed=settings.schedule.closed if settings.schedule else ())
    return Schedule(settings.model_copy(update={"schedule": own}))


class Routes:
    def __init__(self, settings: Settings, texts: Texts) -> None:
        self._routes, self._texts = settings.routes, texts
        self._hours = {name: hours_of(route, settings) for name, route in settings.routes.items()}
        self.types = {name: route.type for name, route in settings.routes.items()}
        words = pack(settings.language, "routes")
        wishes, self._denials = words["wishes"].items(), words["denials"]
        self._wishes = Phrasebook(tongue(settings.language), ((p, wish) for wish, phrases in wishes for p in phrases))

    def first(
        self, now: datetime, line: Line, failed: Collection[str] = (), types: Sequence[RouteType] = ()
    ) -> str | None:
        """The first that is open and working: in the owner's order, or of these `types` in theirs."""
        names = [name for kind in types for name in self.types if self.types[name] == kind] if types else self.types
        return next((name for name in names if name not in failed and self.available(name, now, line)), None)

    def available(self, name: str, now: datetime, line: Line) -> bool:
        route, hours = self._routes[name], self._hours[name]
        if hours and not hours.is_open(now):
            return False
        if route.type == "transfer":
            return line.operator is not None and line.operator.reachable(route.to)
        return route.type == "callback" or self._texts.possible(line.call)

    def wishes(self, utterance: Utterance) -> set[str]:
        """The keys of `[wishes]` in the language pack whose words occur, and are not denied."""
        found = self._wishes.everywhere(utterance)
        return {wish for span, wishes in found if not self._denied(utterance, span.start) for wish in wishes}

    def _denied(self, utterance: Utterance, start: int) -> bool:
        clause = utterance.tokens[start].clause
        return any(token.word in self._denials for token in utterance.tokens[:start] if token.clause == clause)
