"""Where calls and bookings are kept, and for how long."""

from onrecord.settings.section import Section


class StoreSettings(Section):
    pass


class CalendarSettings(Section):
    pass
