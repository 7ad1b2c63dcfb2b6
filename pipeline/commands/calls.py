"""`onrecord calls`: what was said, booked and asked for."""

from typing import Annotated

import typer

from pipeline.commands import AgentFolder


def calls_command(
    call: Annotated[str | None, typer.Argument(help="Show the call whose id starts with this.")] = None,
    agent: AgentFolder = None,
    bookings: Annotated[bool, typer.Option("--bookings", help="List the upcoming bookings.")] = False,
    callbacks: Annotated[bool, typer.Option("--callbacks", help="List the requests to be called back.")] = False,
    unsettled: Annotated[
        bool, typer.Option("--unsettled", help="List the transactions that could not be confirmed.")
    ] = False,
    settle: Annotated[
        str | None, typer.Option(metavar="KEY", help="Mark an unconfirmed transaction as dealt with.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many calls or callbacks to list.")] = 50,
) -> None:
    """List calls, bookings and callback requests, or show one call with the source of each sentence."""
    from datetime import UTC, datetime

    from onrecord.config import load_settings
    from onrecord.errors import OnRecordError
    from onrecord.store.database import open_store
    from onrecord.store.journal import Journal
    from pipeline.records import Records

    settings = load_settings(agent)
    engine = open_store(settings)
    records = Records(settings, engine)
    if settle:
        if not Journal(engine).settle(settle):
            raise OnRecordError(f"No unsettled transaction has the key {settle!r}. --unsettled lists them.")
        typer.echo("Settled. Callers can ask for this transaction again.")
    if call:
        records.show_call(call)
    if bookings:
        records.list_bookings(datetime.now(UTC))
    if callbacks:
        records.list_callbacks(limit)
    if unsettled:
        records.list_unsettled()
    if not (call or bookings or callbacks or unsettled or settle):
        records.list_calls(limit)
