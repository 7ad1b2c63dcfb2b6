"""Where calls and bookings are kept, and for how long."""

from typing import Annotated, Literal

from pydantic import Field as Setting

from onrecord.settings.section import Section


class StoreSettings(Section):
    url_env: str | None = None
    """The environment variable that holds a PostgreSQL URL. Default: a SQLite file in the data folder."""
    keep_days: Annotated[int, Setting(gt=0, le=36_500)] | Literal["forever"] = 90
    """How long a call is kept, and a booking, callback request or delivery once it is over."""


class CalendarSettings(Section):
    """CalDAV calendars, or another diary through `python`."""

    url: str | None = None
    """The business's calendar. Its events block everybody, and it takes the bookings of whoever has none."""
    staff: dict[str, str] = Setting(default_factory=dict)
    """The address of each person's own calendar, by their name under `[appointments]`."""
    user: str | None = None
    password_env: str | None = None
    python: str | None = None
    """An entry point, `module:name`, which is called with the settings and gives an `onrecord.calendars.Calendar`."""
    timeout_seconds: float = Setting(4, gt=0, le=15)
