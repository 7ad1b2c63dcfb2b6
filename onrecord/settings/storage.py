"""Where calls and bookings are kept, and for how long."""

from typing import Literal

from pydantic import Field as Setting
from pydantic import field_validator
from pydantic_core import PydanticCustomError

from onrecord.settings.section import Section


class StoreSettings(Section):
    url_env: str | None = None
    """The environment variable that holds a PostgreSQL URL. Default: a SQLite file in the data folder."""
    keep_days: int | Literal["forever"] = 90
    """How long a call is kept, and a booking, callback request or delivery once it is over."""

    @field_validator("keep_days", mode="before")
    @classmethod
    def _a_period(cls, days: object) -> object:
        if days == "forever" or (type(days) is int and 0 < days <= 36_500):
            return days
        raise PydanticCustomError("period", 'give a number of days from 1 to 36500, or "forever"')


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
