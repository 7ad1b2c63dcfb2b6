"""A suite: scripted calls with a label on each turn. docs/evaluation.md explains it to owners."""

import tomllib
from pathlib import Path

from pydantic import Field, NaiveDatetime, ValidationError

from onrecord.config import demo_folder
from onrecord.errors import OnRecordError
from onrecord.plaintext import decode
from onrecord.scripts import Script, disputes_file
from onrecord.settings import Section, Settings


class Caller(Section):
    name: str
    phone: str


class Calls(Section):
    calls: dict[str, tuple[Script, ...]] = Field(default_factory=dict)
    """By subject, which is a row of the report."""


class Suite(Calls):
    now: NaiveDatetime
    """In the agent's time zone."""
    caller: Caller
    yes: str = "Yes."
    no: str = "No."
    include: tuple[str, ...] = ()
    """Patterns of more files, which hold only calls."""
    held_out: tuple[str, ...] = ()
    """Subjects whose misses are counted and not shown, so that nobody tunes the agent on them."""
    real_transactions: tuple[str, ...] = ()
    """The transactions whose endpoints the suite may really call. Any other fails without being sent."""

    def adding(self, more: Calls) -> Suite:
        subjects = dict.fromkeys([*self.calls, *more.calls])
        calls = {subject: self.calls.get(subject, ()) + more.calls.get(subject, ()) for subject in subjects}
        return self.model_copy(update={"calls": calls})

    def sample(self, every: int) -> Suite:
        return self.model_copy(update={"calls": {subject: calls[::every] for subject, calls in self.calls.items()}})


def suite_file(settings: Settings) -> Path:
    is_demo = settings.folder.resolve() == demo_folder()
    return Path(__file__).parents[1] / "suites" / "demo.toml" if is_demo else settings.folder / "suite.toml"


def load_suite(path: Path) -> Suite:
    suite = _read(path, Suite)
    for pattern in suite.include:
        place = path.parent / pattern
        if not (files := sorted(place.parent.glob(place.name))):
            raise OnRecordError(f"{path}: include: no file matches {pattern!r}. Correct it, or remove it.")
        for file in files:
            suite = suite.adding(_read(file, Calls))
    if not any(step.labelled for scripts in suite.calls.values() for script in scripts for step in script.turns):
        raise OnRecordError(f"{path} labels no turn, so it would prove nothing. Say what a reply must hold.")
    return suite


def load_disputes(settings: Settings) -> Calls:
    path = disputes_file(settings)
    return _read(path, Calls) if path.exists() else Calls()


def _read[Shape: Calls](path: Path, shape: type[Shape]) -> Shape:
    try:
        return shape.model_validate(tomllib.loads(decode(path.read_bytes())))
    except OSError as error:
        raise OnRecordError(
            f"Cannot read {path}: {error.strerror}. docs/evaluation.md shows how to write it."
        ) from None
    except tomllib.TOMLDecodeError as error:
        raise OnRecordError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(step + 1 if isinstance(step, int) else step) for step in first["loc"])
        raise OnRecordError(f"{path}: {key}: {first['msg']}. docs/evaluation.md lists the keys.") from None
