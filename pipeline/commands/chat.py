"""`onrecord chat`."""

import io
import sys
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from onrecord.errors import OnRecordError
from pipeline.commands import AgentFolder


def chat(
    agent: AgentFolder = None,
    json: Annotated[bool, typer.Option("--json", help="Read and write one JSON object a line.")] = False,
    now: Annotated[
        str | None, typer.Option(help="Stop the clock at this time in the agent's zone, such as 2030-03-01T08:00.")
    ] = None,
) -> None:
    """Talk to the agent in text. Bookings are real, and so are mail, webhooks and texts."""
    from onrecord.config import load_settings

    settings = load_settings(agent)
    moment = _moment(now, ZoneInfo(settings.timezone)) if now is not None else None

    from models.loading import load_agent
    from pipeline.chat import converse, serve_lines

    loaded = load_agent(settings, (lambda: moment) if moment else None)
    with loaded.dispatch.running():
        if json:
            serve_lines(loaded, sys.stdin.buffer, sys.stdout)
        else:
            if isinstance(sys.stdin, io.TextIOWrapper):
                sys.stdin.reconfigure(errors="replace")
            converse(loaded)


def _moment(text: str, zone: ZoneInfo) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise OnRecordError(f"--now {text!r} is not a date and time. Write it like 2030-03-01T08:00.") from None
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
