"""The tables as they stand. A change here needs a new file in `migrations/versions/`."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    ForeignKeyConstraint,
    Integer,
    MetaData,
    Table,
    TypeDecorator,
    types,
)


class Moment(TypeDecorator[datetime]):
    """An aware datetime, stored in UTC because SQLite keeps no offsets."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Text(TypeDecorator[str]):
    """PostgreSQL refuses a NUL, which a caller can type."""

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", " ")


metadata = MetaData()

calls = Table(
    "calls",
    metadata,
    Column("serial", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True, index=True),
    Column("channel", Text, nullable=False),
    Column("caller", Text),
    Column("opened", Moment, nullable=False, index=True),
    Column("closed", Moment),
)

# The index that finds calls. It names a call by its serial, which is small and sorts the latest last.
call_terms = Table(
    "call_terms",
    metadata,
    Column("term", Text, primary_key=True),
    Column("call", Integer, ForeignKey("calls.serial", ondelete="CASCADE"), primary_key=True, index=True),
    sqlite_with_rowid=False,
)

replies = Table(
    "replies",
    metadata,
    Column("call", Text, ForeignKey("calls.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("heard", Text),
    Column("turn_kind", Text),
    Column("confidence", Float),
    Column("after_reply", Integer),
    Column("whole", Boolean),
    Column("action", Text, nullable=False),
    Column("detail", JSON, nullable=False),
    Column("trace", JSON, nullable=False),
)

sentences = Table(
    "sentences",
    metadata,
    Column("call", Text, primary_key=True),
    Column("reply", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("speech", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("values_read", JSON, nullable=False),
    Column("playback", Text, nullable=False),
    ForeignKeyConstraint(["call", "reply"], ["replies.call", "replies.number"], ondelete="CASCADE"),
)

events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("call", Text, ForeignKey("calls.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("at", Moment, nullable=False),
    Column("event", Text, nullable=False),
    Column("detail", JSON, nullable=False),
)

refusals = Table(
    "refusals",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("call", Text, ForeignKey("calls.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("reply", Integer, nullable=False),
    Column("at", Moment, nullable=False),
    Column("question", Text, nullable=False),
    Column("key", Text, nullable=False, index=True),
    Column("handled", Moment),
)

# Bookings, callback requests and writes outlive the record of the call that made them, so `call` is no foreign key.
bookings = Table(
    "bookings",
    metadata,
    Column("code", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("item", Text),
    Column("starts", Moment, nullable=False, index=True),
    Column("ends", Moment, nullable=False),
    Column("staff", Text),
    Column("name", Text, nullable=False),
    Column("phone", Text, nullable=False),
    Column("phone_ending", Text, nullable=False, index=True),
    Column("call", Text, nullable=False),
    Column("cancelled", Moment),
    Column("handled", Moment),
    Column("uid", Text, nullable=False, unique=True, index=True),
    Column("revision", Integer, nullable=False),
    Column("calendar", Text),  # The fingerprint of the calendars in which it was last seen.
)

# A booking whose calendar event is being changed. The row goes with the commit of the change, so one that is left
# behind marks an event that must be put back.
calendar_changes = Table(
    "calendar_changes",
    metadata,
    Column("uid", Text, primary_key=True),
    Column("expires", Moment, nullable=False),
    Column("abandoned", Boolean, nullable=False),
)

# A booking holds its person and its item for each five minutes that it lasts. The primary key is what makes an
# overlap impossible, on any database and from any number of processes.
holds = Table(
    "holds",
    metadata,
    Column("resource", Text, primary_key=True),
    Column("tick", BigInteger, primary_key=True),
    Column("booking", Text, ForeignKey("bookings.code", ondelete="CASCADE"), nullable=False, index=True),
)

callbacks = Table(
    "callbacks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("route", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("phone", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("item", Text),
    Column("call", Text, nullable=False),
    Column("handled", Moment, index=True),
)

# What is to be sent to staff or to a caller. A row is written with the change that it tells of.
deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Moment, nullable=False, index=True),
    Column("call", Text, nullable=False, index=True),
    Column("phone", Text),
    Column("channel", Text, nullable=False),
    Column("payload", JSON, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due", Moment, index=True),
    Column("delivered", Moment, index=True),
    Column("problem", Text),
)

writes = Table(
    "writes",
    metadata,
    Column("key", Text, primary_key=True),
    Column("call", Text, nullable=False, index=True),
    Column("at", Moment, nullable=False),
    Column("operation", Text, nullable=False),
    Column("request", JSON, nullable=False),
    Column("status", Text, nullable=False),
    Column("result", JSON, nullable=False),
    Column("settled", Boolean, nullable=False, index=True),
)

passwords = Table(
    "passwords",
    metadata,
    Column("login", Text, primary_key=True),
    Column("salt", Text, nullable=False),
    Column("hash", Text, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("salt", Text, nullable=False),
    Column("expires", Moment, nullable=False),
)

feeds = Table("feeds", metadata, Column("hash", Text, primary_key=True))

# What every box that shares the database must remove from its own files: a call's id, or the key of a wording.
erasures = Table(
    "erasures",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("trace", Text, nullable=False),
)
