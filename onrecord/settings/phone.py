"""The phone system that calls come from."""

from onrecord.settings.section import Section


class PhoneSettings(Section):
    pass
