"""`onrecord serve`."""

from typing import Annotated

import typer

from pipeline.commands import AgentFolder


def serve(
    agent: AgentFolder = None,
    host: Annotated[str, typer.Option(help="The only address to listen on, for the page and for media.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 7860,
    calls: Annotated[int, typer.Option(min=1, help="Calls at once. One more is told that the lines are busy.")] = 8,
    require_eval: Annotated[
        bool, typer.Option("--require-eval", help="Refuse models, prompts or settings that `eval` has not passed.")
    ] = False,
) -> None:
    """Answer calls from the call page."""
    from onrecord.approval import require_approval
    from onrecord.config import load_settings
    from pipeline.listening import listen

    settings = load_settings(agent)
    if require_eval:
        require_approval(settings)
    # Before the models load, so that a port in use is reported at once.
    with listen(host, port) as listener:
        from pipeline.server import serve_calls
        from pipeline.switchboard import Switchboard

        serve_calls(Switchboard.open(settings, calls), listener, host)
