"""Who may use the call page, and how much."""

from onrecord.settings.section import Section


class WebSettings(Section):
    pass
