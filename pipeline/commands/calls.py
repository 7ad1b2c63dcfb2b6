"""`onrecord calls`: the review console, in a terminal."""

import sys
from typing import Annotated, Any, Literal

import typer

from onrecord.errors import OnRecordError
from pipeline.commands import AgentFolder


def _option(panel: str, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, show_default=False, **more)


def calls_command(
    call: Annotated[str | None, typer.Argument(help="Show the call whose id starts with this.")] = None,
    agent: AgentFolder = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many rows to list.")] = 50,
    export: Annotated[
        Literal["csv", "json"] | None, typer.Option(help="Print every matching record in this format instead.")
    ] = None,
    set_password: Annotated[
        bool, typer.Option("--set-password", help="Set the console's password, from a prompt or standard input.")
    ] = False,
    words: Annotated[str, _option("Find calls", "Said by either side. A call must hold them all.")] = "",
    phone: Annotated[str, _option("Find calls", "The caller's number, or its last digits.")] = "",
    outcome: Annotated[str, _option("Find calls", "Such as refused, booked or callback.")] = "",
    since: Annotated[str, _option("Find calls", "The first day.", metavar="YYYY-MM-DD")] = "",
    until: Annotated[str, _option("Find calls", "The last day.", metavar="YYYY-MM-DD")] = "",
    dispute: Annotated[int | None, _option("Disputes", "Keep this turn of CALL as a test.", metavar="TURN")] = None,
    should: Annotated[
        Literal["never", "says", "refuse"], _option("Disputes", "What the reply must do. Default: never say it again.")
    ] = "never",
    text: Annotated[str, _option("Disputes", "The words for never or says. Default: the reply's own.")] = "",
    refused: Annotated[bool, _option("Refused questions", "List them, most asked first.", "--refused")] = False,
    question: Annotated[str, _option("Refused questions", "The question to --answer or --dismiss.")] = "",
    answer: Annotated[str, _option("Refused questions", "What the next caller hears.")] = "",
    dismiss: Annotated[bool, _option("Refused questions", "Take it off the list.", "--dismiss")] = False,
    bookings: Annotated[bool, _option("Work", "List the bookings that lie ahead.", "--bookings")] = False,
    callbacks: Annotated[bool, _option("Work", "List who waits to be called back.", "--callbacks")] = False,
    unsettled: Annotated[bool, _option("Work", "List the unconfirmed transactions.", "--unsettled")] = False,
    handled: Annotated[str, _option("Work", "Mark a booking as handled.", metavar="CODE")] = "",
    cancel: Annotated[str, _option("Work", "Cancel a booking. Please tell its caller.", metavar="CODE")] = "",
    called: Annotated[
        int | None, _option("Work", "Mark a callback request as handled.", metavar="NUMBER", min=1, max=2**31 - 1)
    ] = None,
    settle: Annotated[str, _option("Work", "Mark an unconfirmed transaction as dealt with.", metavar="KEY")] = "",
    feed: Annotated[
        Literal["new", "off"] | None, _option("Work", "Give the bookings' iCalendar feed a new address, or none.")
    ] = None,
) -> None:
    """Find and explain calls, answer refused questions, and work through bookings and callback requests."""
    from onrecord.config import load_settings
    from onrecord.review.query import Query
    from onrecord.store.database import open_store
    from pipeline.chores import Chores
    from pipeline.records import Records

    query = Query(words, phone, outcome, since, until)
    lists = sum(map(bool, (call, query != Query(), bookings, callbacks, unsettled, refused)))
    changes = any((set_password, question, handled, cancel, called, settle, feed, dispute is not None))
    if lists > 1 or (export and (refused or changes)):
        raise OnRecordError("Ask for one thing at a time: a call, a search, a list or an export.")
    if bool(question) != bool(answer) + dismiss:
        raise OnRecordError("Give --question with either --answer or --dismiss.")
    if (not call) if dispute is not None else (text or should != "never"):
        raise OnRecordError("Name the call and its turn: onrecord calls ID --dispute TURN.")

    settings = load_settings(agent)
    engine = open_store(settings)
    records, chores = Records(settings, engine, limit, export), Chores(settings, engine)
    if set_password:
        chores.set_password(_read_password())
    if feed:
        chores.issue_feed() if feed == "new" else chores.revoke_feed()
    if question:
        chores.answer(question, answer) if answer else chores.dismiss(question)
    if handled:
        chores.mark_booking(handled)
    if cancel:
        chores.cancel_booking(cancel)
    if called:
        chores.mark_callback(called)
    if settle:
        chores.settle(settle)
    if call and dispute is not None:
        chores.dispute(call, dispute, should, text)
    elif call:
        records.show_call(call)
    elif bookings:
        records.list_bookings()
    elif callbacks:
        records.list_callbacks()
    elif unsettled:
        records.list_unsettled()
    elif refused:
        records.list_refused()
    elif lists or not changes:
        records.list_calls(query)


def _read_password() -> str:
    """Never an argument, which other users of the machine could see."""
    if sys.stdin.isatty():
        return str(typer.prompt("New password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline(1000).rstrip("\r\n")
