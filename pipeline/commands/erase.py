"""`onrecord erase`: forgets a caller."""

from typing import Annotated

import typer

from onrecord.errors import OnRecordError
from pipeline.commands import AgentFolder


def erase(
    phone: Annotated[list[str] | None, typer.Argument(help="The caller's whole number, written in any way.")] = None,
    agent: AgentFolder = None,
    call: Annotated[str, typer.Option(help="Erase this one call instead, and what it left.", metavar="ID")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be erased.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a caller's calls, bookings, requests and recordings for good. Shows them and asks first."""
    from onrecord.config import load_settings
    from onrecord.store.database import open_store
    from pipeline.erasing import Erasing

    if bool(phone) == bool(call):
        raise OnRecordError("Give either the caller's number or --call ID.")
    settings = load_settings(agent)
    Erasing(settings, open_store(settings), " ".join(phone or ()), call).run(dry_run=dry_run, ask=not yes)
