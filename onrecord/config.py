"""Loads `agent.toml`. Every mistake in it is reported with its key and its remedy."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from onrecord.errors import OnRecordError, suggestion
from onrecord.mistakes import find_mistakes
from onrecord.plaintext import decode
from onrecord.settings import Settings
from onrecord.settings.section import Section

FILE = "agent.toml"
MAX_BYTES = 1_000_000
MISTAKES_SHOWN = 10
EXPECTED = {
    "string": 'text in quotation marks, like "this"',
    "int": "a whole number",
    "float": "a number",
    "decimal": "a number",
    "finite": "a number",
    "bool": "true or false",
    "date": "a date, like 2030-12-24",
    "tuple": 'a list, like ["one", "two"]',
    "dict": "a table of keys and values",
    "model": "a table of keys and values",
}


def demo_folder() -> Path:
    package = Path(__file__).resolve().parent
    return package / "demo" if (package / "demo" / FILE).exists() else package.parent


def load_settings(folder: Path | None) -> Settings:
    """With no folder: the current one if it is an agent's, else the demo."""
    if folder is None:
        folder = Path.cwd() if Path(FILE).exists() else demo_folder()
    folder = folder.expanduser().resolve()
    path = folder if folder.name == FILE and folder.is_file() else folder / FILE
    try:
        if path.stat().st_size > MAX_BYTES:
            raise OnRecordError(f"{path} is over {MAX_BYTES // 10**6} MB, the limit. Facts belong in the catalog.")
        content = re.sub("\r\n?", "\n", decode(path.read_bytes()))
    except OSError as error:
        raise OnRecordError(f"Cannot read {path}: {error.strerror}. Make an agent with `onrecord init`.") from None
    try:
        return parse_settings(content, path.parent)
    except OnRecordError as error:
        raise OnRecordError(f"{path}: {error}") from None


def parse_settings(content: str, folder: Path) -> Settings:
    try:
        table = tomllib.loads(content)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise OnRecordError(_syntax_mistake(str(error), content)) from None
    if "folder" in table:
        raise OnRecordError("folder is not a setting. Remove it.")
    try:
        settings = Settings.model_validate({**table, "folder": folder})
        mistakes = list(find_mistakes(settings))
    except ValidationError as error:
        found = error.errors(include_url=False)
        # A misspelt key is also a missing one, and the misspelling says more.
        misspelt = {detail["loc"][:-1] for detail in found if detail["type"] == "extra_forbidden"}
        found = [detail for detail in found if detail["type"] != "missing" or detail["loc"][:-1] not in misspelt]
        mistakes = list(dict(map(_shape_mistake, reversed(found))).values())[::-1]
    if mistakes:
        raise OnRecordError("\n  ".join(mistakes[:MISTAKES_SHOWN]))
    located = {"models": _located(settings.models, folder), "phrasing": _located(settings.phrasing, folder)}
    return settings.model_copy(update=located)


def _located(section: Section, folder: Path) -> Section:
    """With a whole path for each model that is a file or a folder. Anything else is a hub name."""
    models = section.model_dump(exclude={"device", "deadline_seconds", "threads"})
    paths = {key: folder / Path(source).expanduser() for key, source in models.items() if source}
    return section.model_copy(update={key: str(path) for key, path in paths.items() if path.exists()})


def _syntax_mistake(error: str, content: str) -> str:
    """Names the key but never quotes the line, which may hold a password."""
    place = re.search(r"line (\d+)", error)
    line = content.split("\n")[int(place[1]) - 1] if place else ""
    key = re.match(r"\s*(\[[\w. \"-]+|[\w.\"-]+(?=\s*[=:]))", line)
    if re.search("[“”‘’]", line):
        remedy = 'Use straight quotation marks ("), not curly ones.'
    elif "\xa0" in line:
        remedy = "The line has a no-break space, as text copied from a page does. Type its spaces again."
    elif "\\" in line:
        remedy = "Write a path with forward slashes, or in 'single quotes'."
    elif re.search("overwrite|twice|mutate", error):
        remedy = "Give each key and each [section] only once."
    else:
        remedy = 'Write key = "text" or key = ["a", "list"], and close every quotation mark and bracket.'
    return f"{key[1].lstrip('[') + ': ' if key else ''}{error}. {remedy}"


def _shape_mistake(detail: Mapping[str, Any]) -> tuple[str, str]:
    key, section = _locate(detail["loc"])
    kind, last = detail["type"], detail["loc"][-1]
    if kind == "extra_forbidden":
        known = [name for name in section.model_fields if name != "folder"]
        misplaced = " It belongs at the top, above every [section]." if last in Settings.model_fields else ""
        return key, f"{key} is not a setting.{misplaced or suggestion(last, known)} Known here: {', '.join(known)}."
    if key.startswith("schedule.closed"):
        return key, f"{key} must list days, or first and last days: [2030-01-01, [2030-12-24, 2030-12-26]]."
    if key.startswith("catalog.noun"):
        return key, 'catalog.noun must give the singular and the plural: ["listing", "listings"].'
    if kind == "missing":
        return key, f"{key} is missing. Add it."
    if kind == "literal_error":
        allowed = detail["ctx"]["expected"]
        hint = suggestion(str(detail["input"]), re.findall("'(.*?)'", allowed))
        return key, f"{key} must be {allowed}.{hint}"
    if expected := EXPECTED.get(kind.partition("_")[0]):
        return key, f"{key} must be {expected}."
    return key, f"{key}: {detail['msg']}."


def _locate(location: tuple[str | int, ...]) -> tuple[str, type[BaseModel]]:
    """A key as the owner wrote it, and the section that it is in."""
    key, section = "", Settings
    shape: Any = Settings
    for step in location:
        if get_origin(shape) is Union:
            options = [option for option in get_args(shape) if option is not type(None)]
            if len(options) > 1:
                break
            shape = options[0]
        key += f"[{step + 1}]" if isinstance(step, int) else f".{step}"
        if isinstance(shape, type) and issubclass(shape, BaseModel):
            section = shape  # type: ignore[assignment]
            shape = shape.model_fields[str(step)].annotation if step in shape.model_fields else None
        elif arguments := get_args(shape):
            shape = arguments[-1] if get_origin(shape) is dict else arguments[0]
    return key[1:], section
