"""The shape of `agent.toml`. docs/configuration.md explains it to owners."""

from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import Field as Setting
from pydantic import PositiveFloat, PositiveInt, ValidationInfo, field_validator

from onrecord.catalog.values import Period
from onrecord.settings.models import ModelSettings as ModelSettings
from onrecord.settings.phone import PhoneSettings
from onrecord.settings.phrasing import PhrasingSettings
from onrecord.settings.routes import NotifySettings, Route
from onrecord.settings.section import Section as Section
from onrecord.settings.storage import CalendarSettings, StoreSettings
from onrecord.settings.web import WebSettings

FieldType = Literal[
    "money", "area", "count", "number", "year", "yes_no", "choice", "list", "date", "phone", "code", "text", "prose"
]
NUMERIC: frozenset[FieldType] = frozenset({"money", "area", "count", "number", "year"})


class Field(Section):
    """A speakable column. `code` is read character by character, `list` holds several choices, and `prose` is the
    owner's own sentences about an item."""

    type: FieldType
    label: str = ""
    """What it is called aloud. Default: the column's name, as words."""
    synonyms: tuple[str, ...] = ()
    """More words that callers use for it."""
    unit: str = ""
    """Spoken after a number, in the plural: "square metres"."""
    per: Period | None = None
    currency: str | None = None
    """Default: the agent's."""
    values: dict[str, tuple[str, ...]] = {}
    """More words for each value of a choice or list: `flat = ["apartment"]`."""
    ranked: tuple[str, ...] = ()
    """A choice's values, best first, so that "C or better" can be searched."""
    formula: str = ""
    """Makes this a computed field: arithmetic over other listed fields."""
    say: str = ""
    """The sentence that gives it, with `{item}` and `{value}`. For yes/no, the sentence for yes."""
    say_no: str = ""
    note: str = ""
    """Wording that must go with it, spoken whenever it is."""
    identifies: bool = False
    """Callers may name an item by it, as by an address."""
    changes: bool = False
    """It is a fact that changes, like availability, so the corpus leaves it out even where it holds no figure."""


class CatalogSettings(Section):
    source: str
    """A CSV, TSV, XLSX or SQLite file, or a database URL."""
    table: str | None = None
    """The table, view or sheet, where there are several."""
    id_column: str
    name_column: str
    noun: tuple[str, str] | None = None
    """What one item and several are called: `["listing", "listings"]`."""
    synonyms: tuple[str, ...] = ()
    """More words for an item."""
    only: dict[str, tuple[str, ...]] = {}
    """Row rule: a row is visible only if each of these columns holds one of the values."""
    hide: dict[str, tuple[str, ...]] = {}
    """Row rule: a row is hidden if any of these columns holds one of the values."""
    max_age_days: PositiveFloat | None = None
    expires: date | None = None
    decimal: Literal[".", ","] | None = None
    """Settles `1,250` where the column does not."""
    date_order: Literal["DMY", "MDY"] | None = None
    """Settles `03/04` where the column does not."""
    price: tuple[str, ...] = ()
    """The fields that answer "how much?": the first that an item has. Default: the first money field."""
    summary: tuple[str, ...] = ()
    """The fields that introduce an item. Default: a place, a count and the price."""
    fields: dict[str, Field] = {}
    """By the file's own header. No other column can be spoken, filtered or sorted on."""


class DocumentSettings(Section):
    path: str = "documents"
    """A file or a folder."""
    max_age_days: PositiveFloat | None = None
    expires: date | None = None


class ScheduleSettings(Section):
    hours: str
    """Such as "Mo-Fr 09:00-12:30,14:00-18:00; Sa 10:00-13:00"."""
    closed: tuple[date | tuple[date, date], ...] = ()
    """Single days, or first and last day."""
    announce: bool = True
    """Whether callers are told these as the opening hours. If not, they only decide which slots are offered."""


class Appointment(Section):
    """A kind of appointment. Its key is what it is called aloud."""

    synonyms: tuple[str, ...] = ()
    minutes: int = Setting(60, gt=0, multiple_of=5)
    buffer_minutes: int = Setting(0, ge=0, multiple_of=5)
    notice_minutes: int = Setting(60, ge=0)
    days_ahead: PositiveInt = 180
    staff: tuple[str, ...] = ()
    """Who can take it. With nobody named, the business takes one appointment at a time."""
    item: bool = True
    """Whether it concerns a catalog item."""


class Slot(Section):
    type: Literal["digits", "count", "money", "date", "phone", "choice", "item"]
    ask: str
    """The question that asks for it."""
    choices: tuple[str, ...] = ()
    length: PositiveInt | None = None
    """How many digits it has."""
    limit: Decimal | None = None
    """Above this, the request goes to a person."""


class Transaction(Section):
    """Something of the owner's own that a caller can ask for. Its key, as words, says what it does."""

    examples: tuple[str, ...] = Setting(min_length=1)
    """Ways in which callers ask for it."""
    tier: Literal["free", "read_back", "person"] = "read_back"
    slots: dict[str, Slot] = {}
    url: str | None = None
    python: str | None = None
    """An entry point, `module:function`. The module may lie in the agent's folder."""
    token_env: str | None = None
    """The environment variable that holds a bearer token for `url`."""
    timeout_seconds: PositiveFloat = 5
    read_back: str = ""
    """Filled from the slots."""
    done: str = ""
    """Filled only from the tool's result."""


class Emergency(Section):
    when: tuple[str, ...] = ()
    """Words that set it off. Default: the language's own list of dangers."""
    say: str


class FloorSettings(Section):
    """Probabilities that a passage answers the question."""

    answer: float = Setting(0.7, ge=0, le=1)
    check_back: float = Setting(0.05, ge=0, le=1)


class Settings(Section):
    folder: Path = Setting(exclude=True)
    """Where `agent.toml` lies. Relative paths start here."""
    format: Literal[1] = 1
    name: str
    language: str = "en"
    currency: str = "USD"
    timezone: str = "UTC"
    data: str | None = None
    """The folder for calls and bookings. Default: one for this agent among the user's application data."""
    record_audio: bool = False
    """Keeps the sound of each spoken call for the review console. The greeting then says so."""
    catalog: CatalogSettings | None = None
    documents: DocumentSettings | None = None
    schedule: ScheduleSettings | None = None
    appointments: dict[str, Appointment] = {}
    transactions: dict[str, Transaction] = {}
    routes: dict[str, Route] = {}
    """Tried in this order."""
    notify: NotifySettings = NotifySettings()
    store: StoreSettings = StoreSettings()
    calendar: CalendarSettings | None = None
    web: WebSettings = WebSettings()
    phone: PhoneSettings = PhoneSettings()
    answers: Literal["verbatim", "phrased"] = "verbatim"
    phrasing: PhrasingSettings = PhrasingSettings()
    emergencies: tuple[Emergency, ...] = ()
    person_only: tuple[str, ...] = ()
    """Subjects that always go to a person, besides the language's own legal and medical ones."""
    floor: FloorSettings = FloorSettings()
    models: ModelSettings = Setting(ModelSettings(), validate_default=True)
    phrases: dict[str, str] = {}
    """Replaces phrases of the language pack, by key."""
    pronunciations: dict[str, str] = {}
    genders: dict[str, Literal["masculine", "feminine"]] = {}
    """Of the nouns, labels and names that the language pack would get wrong."""

    @field_validator("models")
    @classmethod
    def _suit_language(cls, models: ModelSettings, given: ValidationInfo) -> ModelSettings:
        return models.speaking(given.data.get("language", ""))
