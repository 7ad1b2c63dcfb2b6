"""The `onrecord` command. Each subcommand imports what it needs when it runs, so that `--help` is instant."""

import logging
import sys
from importlib.metadata import entry_points

import typer

from onrecord.errors import OnRecordError

app = typer.Typer(help="A local voice agent that says only what is on record.", no_args_is_help=True,
                  add_completion=False, pretty_exceptions_enable=False)  # fmt: skip


def main() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    for command in entry_points(group="onrecord.commands"):
        app.command(command.name)(command.load())
    try:
        app()
    except OnRecordError as error:
        sys.exit(f"onrecord: {error}")
