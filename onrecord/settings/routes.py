"""Where a caller is sent when the agent cannot help, and how staff are told."""

from typing import Literal

from onrecord.settings.section import Section


class Route(Section):
    type: Literal["callback"] = "callback"


class NotifySettings(Section):
    pass
