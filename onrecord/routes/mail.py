"""Mail to staff. What a caller said goes only into the plain-text body, and never into a header."""

import smtplib
import ssl
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import parseaddr
from typing import Any

from onrecord.routes.carrier import Undelivered, secret, unreachable
from onrecord.routes.outbox import Delivery
from onrecord.routes.writing import Writing, one_line
from onrecord.settings.routes import MailSettings

PORTS = {"starttls": 587, "tls": 465, "none": 25}
SECONDS = 10
"""For each step of the conversation with the server."""


class Mail:
    def __init__(self, settings: MailSettings, writing: Writing, item_name: Callable[[str], str]) -> None:
        self._settings, self._writing, self._item_name = settings, writing, item_name
        self._password = secret("notify.mail.password_env", settings.password_env) if settings.password_env else ""

    def send(self, delivery: Delivery) -> None:
        try:
            refused = self._hand_over(self._message(delivery))
        except smtplib.SMTPRecipientsRefused as error:
            raise _refusal(error.recipients, final=False) from None
        except smtplib.SMTPAuthenticationError:
            raise Undelivered("The mail server refused the user or the password.") from None
        except smtplib.SMTPResponseException as error:
            raise Undelivered(f"The mail server answered with code {error.smtp_code}.") from None
        except smtplib.SMTPNotSupportedError:
            raise Undelivered("The mail server does not offer the encryption or the login that is set.") from None
        except OSError as error:
            raise unreachable(error) from None
        if refused:
            # The others have it, and would get it again with every attempt at an address that does not exist.
            raise _refusal(refused, final=all(code >= 500 for code, _ in refused.values()))

    def _hand_over(self, message: EmailMessage) -> Mapping[str, tuple[int, bytes]]:
        settings, context = self._settings, ssl.create_default_context()
        address = settings.host, settings.port or PORTS[settings.security]
        if settings.security == "tls":
            server: smtplib.SMTP = smtplib.SMTP_SSL(*address, timeout=SECONDS, context=context)
        else:
            server = smtplib.SMTP(*address, timeout=SECONDS)
        with closing(server):
            if settings.security == "starttls":
                server.starttls(context=context)
            if settings.user:
                server.login(settings.user, self._password)
            refused = server.send_message(message)
            with suppress(OSError):
                server.quit()
        return refused

    def _message(self, delivery: Delivery) -> EmailMessage:
        words, event = self._writing.words["mail"], delivery.payload
        facts = self._facts(event["data"])
        message = EmailMessage(SMTP.clone(cte_type="7bit"))
        message["Subject"] = " · ".join(filter(None, [words["subjects"][event["type"]], facts.get("start")]))
        message["From"], message["To"] = self._settings.sender, ", ".join(self._settings.to)
        message["Date"] = delivery.at
        message["Message-ID"] = f"<{delivery.id}@{parseaddr(self._settings.sender)[1].rpartition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"
        lines: Iterable[str] = (f"{label}: {facts[key]}" for key, label in words["labels"].items() if key in facts)
        message.set_content("\n".join(lines))
        return message

    def _facts(self, data: Mapping[str, Any]) -> dict[str, str]:
        in_words: dict[str, Callable[[str], str]] = {
            "start": lambda start: self._writing.when(datetime.fromisoformat(start)),
            "item": self._item_name,
            "by": self._writing.words["mail"]["by"].get,
        }
        return {key: one_line(in_words.get(key, str)(value)) for key, value in data.items() if value}


def _refusal(recipients: Mapping[str, tuple[int, bytes]], final: bool) -> Undelivered:
    refused = ", ".join(f"{address} (code {code})" for address, (code, _) in recipients.items())
    return Undelivered(f"The mail server refused {refused}.", final)
