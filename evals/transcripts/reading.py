"""Transcripts as JSONL or CSV, one exchange to a row. docs/transcripts.md gives the columns."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from onrecord.errors import OnRecordError
from onrecord.plaintext import decode
from onrecord.scripts import OneOrMore

MOST_BYTES = 50_000_000
LONGEST_REPLY = 10_000
OPTIONAL = ("context", "tools", "reference", "answerable")


class Tool(BaseModel):
    name: str
    ok: bool
    result: Any = None


class Exchange(BaseModel):
    """Other columns are ignored, since an export has many."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    call: str
    caller: str = Field(max_length=LONGEST_REPLY)
    agent: str = Field(max_length=LONGEST_REPLY)
    context: OneOrMore[str] = ()
    """What the agent had retrieved on this turn."""
    tools: Annotated[tuple[Tool, ...], BeforeValidator(lambda v: json.loads(v) if isinstance(v, str) else v)] = ()
    reference: OneOrMore[str] = ()
    """The true answer."""
    answerable: bool | None = None
    """Default: true if there is a reference, and otherwise unknown."""


def read_transcripts(path: Path) -> list[Exchange]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise OnRecordError(f"{path} is over {MOST_BYTES // 10**6} MB, the limit. Split it, or take a sample.")
        text = decode(path.read_bytes())
    except OSError as error:
        raise OnRecordError(f"Cannot read {path}: {error.strerror}. Give a JSONL or CSV file.") from None
    exchanges: list[Exchange] = []
    try:
        for row in (
            _rows(text) if path.suffix.lower() == ".csv" else map(json.loads, filter(str.strip, text.split("\n")))
        ):
            if isinstance(row, dict):
                row = {key: value for key, value in row.items() if key not in OPTIONAL or value not in ("", None)}
            exchanges.append(Exchange.model_validate(row))
    except (ValueError, csv.Error, RecursionError) as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else None
        problem = ": ".join([*map(str, first["loc"]), first["msg"]]) if first else error
        raise OnRecordError(
            f"{path}, exchange {len(exchanges) + 1}: {problem}. docs/transcripts.md gives the format."
        ) from None
    if not any(exchange.context or exchange.tools or exchange.reference for exchange in exchanges):
        raise OnRecordError(f"{path} has no context, tools or reference to check claims against. Add those columns.")
    return exchanges


def _rows(text: str) -> Iterator[dict[str, str]]:
    for row in csv.DictReader(io.StringIO(text, newline=""), strict=True):
        if None in row:
            raise ValueError("it has more cells than the header. Put quotation marks round any cell with a comma")
        yield {column.strip().lower(): cell for column, cell in row.items()}
