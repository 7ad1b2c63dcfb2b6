"""`onrecord build`."""

from pipeline.commands import AgentFolder


def build(agent: AgentFolder = None) -> None:
    """Write the figure-free corpus to corpus/ in the agent's folder."""
    from onrecord.catalog.catalog import Catalog
    from onrecord.config import load_settings
    from onrecord.corpus import generate, write

    settings = load_settings(agent)
    files = generate(settings, Catalog(settings) if settings.catalog else None)
    folder = settings.folder / "corpus"
    write(files, folder)
    sheets = sum(name.startswith("items/") for name in files)
    print(f"{folder}: {len(files)} files ({sheets} from the catalog, {len(files) - sheets} from documents)")
