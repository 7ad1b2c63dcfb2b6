"""How answers are worded when `answers = "phrased"`."""

from onrecord.settings.section import Section


class PhrasingSettings(Section):
    pass
