"""A folder of finished models, to be carried to a machine with no network.

`SHA256SUMS` lists every file by its path within the folder, so the folder may lie anywhere, and `sha256sum -c` reads it
too. A model's runtime would take a changed weight without complaint, so each file is checked whenever it is loaded."""

import hashlib
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from onrecord.errors import OnRecordError
from onrecord.store.folder import replace_file

SUMS = "SHA256SUMS"
END = "# End of the list.\n"
"""A list that was cut short would otherwise pass for a whole one."""
AGAIN = "Copy the whole folder again, or make a new one with `onrecord models pull --to FOLDER` on a connected machine."


def checked(carried: Path, model: str) -> Path:
    sums = {file: digest for file, digest in _read_sums(carried).items() if file.startswith(f"{model}/")}
    if not sums:
        raise OnRecordError(
            f"{carried} was made without {model.replace('--', '/')}, which this agent needs. Where there is a network, "
            "run `onrecord models pull --to FOLDER` with this agent.toml and this version of OnRecord."
        )
    for file, digest in sums.items():
        try:
            if _digest(carried / file) != digest:
                raise OnRecordError(f"{carried / file} is damaged or incomplete. {AGAIN}")
        except OSError as error:
            raise OnRecordError(f"Cannot read {carried / file}: {error.strerror}. {AGAIN}") from None
    return carried / model


def fill(carried: Path, models: Iterable[Path]) -> None:
    """Adds to what an earlier pull put there, so that one folder can serve several agents."""
    try:
        carried.mkdir(parents=True, exist_ok=True)
        if not (carried / SUMS).exists():
            if any(carried.iterdir()):
                raise OnRecordError(f"{carried} holds other things. Give --to a new or empty folder.")
            _write_sums(carried, {})
        sums = _read_sums(carried)
        for model in models:
            sums = {file: digest for file, digest in sums.items() if not file.startswith(f"{model.name}/")}
            for source in filter(Path.is_file, model.rglob("*")):
                file = source.relative_to(model.parent)
                (carried / file).parent.mkdir(parents=True, exist_ok=True)
                # Without its permissions: the service that reads it runs as another user.
                shutil.copyfile(source, carried / file)
                sums[file.as_posix()] = _digest(source)
        _write_sums(carried, sums)
    except OSError as error:
        raise OnRecordError(f"Cannot write the models to {carried}: {error.strerror}. Choose another folder.") from None


def _read_sums(carried: Path) -> dict[str, str]:
    try:
        text = (carried / SUMS).read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise OnRecordError(
            f"Cannot read {carried / SUMS}: {error.strerror}. $ONRECORD_MODELS must name the whole folder that "
            "`onrecord models pull --to FOLDER` made."
        ) from None
    lines = [re.fullmatch(r"([0-9a-f]{64})  ([^\0]+)", line) for line in text.removesuffix(END).splitlines()]
    if not text.endswith(END) or not all(lines):
        raise OnRecordError(f"{carried / SUMS} is damaged or incomplete. {AGAIN}")
    return {line[2]: line[1] for line in lines if line}


def _write_sums(carried: Path, sums: dict[str, str]) -> None:
    replace_file(carried / SUMS, "".join(f"{sums[file]}  {file}\n" for file in sorted(sums)) + END)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
