"""`onrecord init`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the agent goes.")],
    catalog: Annotated[str | None, Option(metavar="FILE|URL", help="CSV, TSV, XLSX, SQLite or a database.")] = None,
    id_column: Annotated[str | None, Option(metavar="C", help="The column with each row's reference.")] = None,
    name_column: Annotated[str | None, Option(metavar="C", help="The column with each row's name.")] = None,
    say: Annotated[str | None, Option(metavar="C,C,...", help="What callers may hear. The rest is private.")] = None,
    table: Annotated[str | None, Option(help="The table, view or sheet, where there are several.")] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark, if 1,250 is in doubt.")] = None,
    date_order: Annotated[str | None, Option(metavar="DMY|MDY", help="The order, if 03/04 is in doubt.")] = None,
    documents: Annotated[Path | None, Option(help="A document, or a folder of them.")] = None,
    name: Annotated[str | None, Option(help="The business. Default: a lone document's title, else DIR.")] = None,
    language: Annotated[str, Option(help="The language that the agent speaks: en or fr.")] = "en",
    currency: Annotated[str | None, Option(help="An ISO code. Default: the catalog's, else the language's.")] = None,
    timezone: Annotated[str | None, Option(metavar="ZONE", help="Like Europe/Paris. Default: this machine's.")] = None,
    hours: Annotated[str | None, Option(help='Opening hours, like "Mo-Fr 09:00-18:00".')] = None,
) -> None:
    """Make an agent from a catalog, documents or both. The files stay where they are, as the source of truth."""
    from onrecord.errors import OnRecordError
    from onrecord.scaffold.agent import Inputs, create_agent
    from onrecord.scaffold.survey import Columns

    reading = {"table": table, "decimal": decimal, "date_order": date_order and date_order.upper()}
    if not catalog and any([id_column, name_column, say, *reading.values()]):
        raise OnRecordError("The options for columns and cells describe a catalog. Add --catalog, or leave them out.")
    inputs = Inputs(
        folder=folder,
        timezone=timezone or _local_zone(),
        language=language,
        name=name,
        currency=currency,
        hours=hours,
        documents=documents,
        catalog=catalog,
        columns=Columns(id_column, name_column, say),
        reading={key: value for key, value in reading.items() if value},
    )
    report = create_agent(inputs, typer.prompt if sys.stdin and sys.stdin.isatty() else None)
    print(*report, f"Next: onrecord serve --agent {shlex.quote(str(folder))}", sep="\n")


def _local_zone() -> str:
    from tzlocal import get_localzone_name

    try:
        return get_localzone_name() or "UTC"
    except LookupError, ValueError:
        return "UTC"
