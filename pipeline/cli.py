"""The `onrecord` command. Each subcommand imports what it needs when it runs, so that `--help` is instant."""

import sys
from importlib.metadata import entry_points

import typer

from onrecord.errors import OnRecordError
from pipeline import logs
from pipeline.commands import audit, build, calls, chat, erase, init, models, serve

app = typer.Typer(help="A local voice agent that says only what is on record.", no_args_is_help=True,
                  add_completion=False, pretty_exceptions_enable=False)  # fmt: skip


def main() -> None:
    logs.configure()
    for command in (
        init.init,
        serve.serve,
        chat.chat,
        build.build,
        audit.audit_command,
        calls.calls_command,
        erase.erase,
        models.models,
    ):
        app.command(command.__name__.removesuffix("_command"))(command)
    for entry in entry_points(group="onrecord.commands"):
        app.command(entry.name)(entry.load())
    try:
        app()
    except OnRecordError as error:
        sys.exit(f"onrecord: {error}")
