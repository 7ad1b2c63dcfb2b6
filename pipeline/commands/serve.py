"""`onrecord serve`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.commands import AgentFolder

if TYPE_CHECKING:
    from onrecord.settings import Settings
    from pipeline.switchboard import Switchboard


def serve(
    agent: AgentFolder = None,
    host: Annotated[str, typer.Option(help="The only address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 7860,
    calls: Annotated[int, typer.Option(min=1, help="Calls at once. One more is told that the lines are busy.")] = 8,
    require_eval: Annotated[
        bool, typer.Option("--require-eval", help="Refuse models, prompts or settings that `eval` has not passed.")
    ] = False,
    daily: Annotated[
        str | None,
        typer.Option(metavar="ROOM_URL", help="Take one call in this Daily room instead; `new` creates a room."),
    ] = None,
) -> None:
    """Answer calls from the call page and the phone system."""
    from onrecord.approval import require_approval
    from onrecord.config import load_settings

    settings = load_settings(agent)
    if require_eval:
        require_approval(settings)
    if daily is None:
        _serve_network(settings, host, port, calls)
    else:
        _serve_room(settings, daily)


def _serve_network(settings: Settings, host: str, port: int, calls: int) -> None:
    from pipeline.listening import listen
    from pipeline.preflight import check_serving

    check_serving(settings, host, port, calls)

    from pipeline.server import serve_calls

    with _at_work(settings, calls) as lines, listen(host, port) as listener:
        serve_calls(lines, listener, host)


def _serve_room(settings: Settings, url: str) -> None:
    from pipeline.daily.room import open_room

    room = open_room(settings, url)

    from pipeline.daily.call import serve_room

    with _at_work(settings, 1) as lines:
        serve_room(lines, room)


@contextmanager
def _at_work(settings: Settings, calls: int) -> Iterator[Switchboard]:
    """The lines, and all that goes on behind them."""
    from onrecord.store import retention
    from pipeline.switchboard import Switchboard

    lines = Switchboard.open(settings, calls)
    agent = lines.agent
    try:
        with agent.dispatch.running(), agent.diary.following(), retention.running(settings, agent.store):
            yield lines
    finally:
        lines.stop_rendering()
