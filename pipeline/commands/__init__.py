"""The subcommands of `onrecord`, one to a file."""

from pathlib import Path
from typing import Annotated

import typer

AgentFolder = Annotated[
    Path | None, typer.Option("--agent", help="The agent's folder. Default: the current one, else the demo.")
]
