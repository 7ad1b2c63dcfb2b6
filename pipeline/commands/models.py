"""`onrecord models`."""

from typing import Annotated

import typer

from pipeline.commands import AgentFolder


def models(
    agent: AgentFolder = None,
    only_list: Annotated[bool, typer.Option("--list", help="Fetch nothing: only list what is here.")] = False,
) -> None:
    """Fetch and convert the agent's models, so that it can run with no network, and list them."""
    from models.cache import cache_folder
    from pipeline.terminal import print_line, print_table

    if not only_list:
        from models.hearing import Hearing
        from models.loading import load_agent
        from models.voice import Voice
        from onrecord.config import load_settings

        # Loading each one proves that it works, which a download alone would not.
        settings = load_settings(agent)
        load_agent(settings)
        Hearing(settings)
        Voice(settings.models.voice)

    rows = []
    for folder in sorted((cache_folder() / "models").glob("*")):
        if folder.is_dir() and folder.suffix != ".partial":
            size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            rows.append((folder.name.replace("--", "/"), f"{size / 1e6:.0f} MB"))
    print_table(("Model", "Size"), rows)
    print_line(f"In {cache_folder() / 'models'}")
