"""Loads the owner's own Python, which a setting names as `module:name`."""

import importlib
import importlib.util
import sys
import uuid
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import Any

from onrecord.errors import OnRecordError


def load(setting: str, target: str, folder: Path) -> Callable[..., Any]:
    module_name, _, name = target.partition(":")
    path = folder / f"{module_name.replace('.', '/')}.py"
    try:
        # A name of its own keeps the owner's `orders.py` or `calendar.py` from replacing another module.
        spec = importlib.util.spec_from_file_location(f"owner_{uuid.uuid5(uuid.NAMESPACE_URL, str(path)).hex}", path)
        if path.is_file() and spec and spec.loader:
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            module = importlib.import_module(module_name)
        loaded: Callable[..., Any] = attrgetter(name)(module)
    except Exception as error:
        raise OnRecordError(
            f"{setting}: cannot load {target!r} ({type(error).__name__}: {error}). "
            "Give `module:name`, for a module in the agent's folder or an installed one."
        ) from error
    return loaded
