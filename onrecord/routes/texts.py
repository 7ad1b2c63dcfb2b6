"""Whom the agent may text, and how often. Texts cost money, and a caller can give anyone's number."""

from datetime import UTC, datetime, timedelta

import phonenumbers
from phonenumbers import PhoneNumberFormat, PhoneNumberType
from sqlalchemy import Connection, Engine

from onrecord.errors import SourceUnavailable
from onrecord.routes.outbox import TEXT, WAITING, count
from onrecord.settings import Settings
from onrecord.store.database import transaction
from onrecord.store.phones import home_country
from onrecord.store.tables import deliveries

MOBILE = (PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE_OR_MOBILE)


class Texts:
    def __init__(self, settings: Settings, engine: Engine) -> None:
        self._gateway, self._engine = settings.notify.sms, engine
        self._home = home_country(settings)

    def mobile(self, phone: str) -> str | None:
        """The number in international form, if it is a mobile one in a country that the owner allows."""
        try:
            number = phonenumbers.parse(phone, self._home)
        except phonenumbers.NumberParseException:
            return None
        countries = (self._gateway.countries or (self._home,)) if self._gateway else ()
        fits = phonenumbers.number_type(number) in MOBILE and phonenumbers.region_code_for_number(number) in countries
        return phonenumbers.format_number(number, PhoneNumberFormat.E164) if fits else None

    def possible(self, call: str, phone: str | None = None) -> bool:
        """Whether a text can be offered now: it is within the limits, and no other is waiting for the gateway."""
        mobile = self.mobile(phone) if phone else None
        if not self._gateway or (phone and not mobile):
            return False
        try:
            with transaction(self._engine) as connection:
                failing = count(connection, TEXT, WAITING, deliveries.c.problem.is_not(None))
                return not failing and self.within_limits(connection, call, mobile)
        except SourceUnavailable:
            return False

    def within_limits(self, connection: Connection, call: str, mobile: str | None) -> bool:
        assert self._gateway
        today = deliveries.c.at > datetime.now(UTC) - timedelta(days=1)
        return (
            count(connection, TEXT, deliveries.c.call == call) < self._gateway.per_call
            and count(connection, TEXT, today, deliveries.c.phone == mobile) < self._gateway.per_number
            and count(connection, TEXT, today) < self._gateway.per_day
        )
