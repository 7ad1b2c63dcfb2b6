"""`onrecord audit`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.commands import AgentFolder

if TYPE_CHECKING:
    from onrecord.audit.subject import Subject
    from onrecord.settings import Settings


def audit_command(
    agent: AgentFolder = None,
    sayings: Annotated[bool, typer.Option("--sayings", help="List everything that the agent is able to say.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Check that the agent can say only what is on record, and list what it leaves out."""
    from onrecord.audit.checks import answers
    from onrecord.audit.listings import listings
    from onrecord.config import load_settings
    from pipeline.terminal import print_line

    subject = load_subject(load_settings(agent))
    checks = list(answers(subject))
    lists = listings(subject, sayings)
    passed = not any(check.faults for check in checks)
    if as_json:
        print(json.dumps({"passed": passed, "checks": list(map(asdict, checks))} | lists, ensure_ascii=False))
    else:
        for check in checks:
            mark, style = ("FAIL", "red") if check.faults else ("ok  ", "green")
            print_line(f"{mark}  {check.question} {check.answer.capitalize()}.", style)
            for fault in check.faults:
                print_line(f"        {fault}")
        for name, lines in lists.items():
            print_line()
            print_line(f"{name.replace('_', ' ').capitalize()}: {len(lines) or 'none'}", "bold")
            for line in lines:
                print_line(f"  {line}")
        if not sayings:
            print_line()
            print_line("Add --sayings to list everything that the agent is able to say.", "dim")
    raise typer.Exit(0 if passed else 1)


def load_subject(settings: Settings) -> Subject:
    from models.embedder import load_embedder
    from models.reranker import load_reranker
    from onrecord.audit.subject import Subject
    from onrecord.catalog.catalog import Catalog
    from onrecord.knowledge import Knowledge
    from onrecord.store.folder import data_folder
    from onrecord.wording import Wording
    from onrecord.wording.describe import Describer

    catalog = Catalog(settings) if settings.catalog else None
    encoders = load_embedder(settings.models), load_reranker(settings.models)
    knowledge = Knowledge(settings, catalog, *encoders, data=data_folder(settings))
    describer = Describer(settings, catalog.fields, catalog.price_columns) if catalog else Describer(settings, {})
    return Subject(settings, catalog, knowledge, Wording(settings).phrases, describer.field)
