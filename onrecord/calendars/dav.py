"""One calendar on a CalDAV server (RFC 4791), as the few requests that a diary needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import httpx

from onrecord.calendars import Unanswered
from onrecord.errors import SourceUnavailable

NAMES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav", "s": "http://calendarserver.org/ns/"}
DECLARED = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMES.items())
DESCRIBE = f"<d:propfind {DECLARED}><d:prop><d:resourcetype/><s:getctag/></d:prop></d:propfind>"
QUERY = (
    f"<c:calendar-query {DECLARED}><d:prop><d:getetag/><c:calendar-data/></d:prop><c:filter>"
    '<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT">{test}</c:comp-filter></c:comp-filter>'
    "</c:filter></c:calendar-query>"
)
LARGEST_ANSWER = 30_000_000
"""Bytes."""
REMEDIES = {
    401: "Check calendar.user and its password.",
    403: "Let calendar.user read and write it.",
    404: "Check its address.",
    412: "Somebody changed the event at the same moment.",
}
GATEWAY_FAILURES = (502, 504)


@dataclass(frozen=True)
class Resource:
    path: str
    etag: str
    text: str


class Collection:
    """`setting` names it in messages, since its address may hold a secret."""

    def __init__(self, client: httpx.Client, url: str, setting: str) -> None:
        self._client, self._url, self.setting = client, httpx.URL(url.rstrip("/") + "/"), setting

    def version(self) -> str | None:
        """Changes whenever an event does. None if the server does not say."""
        answer = self._multistatus("PROPFIND", DESCRIBE, depth=0)
        # Any other folder would answer a query with no events, and so look free.
        if answer.find(".//d:resourcetype/c:calendar", NAMES) is None:
            raise SourceUnavailable(f"{self.setting} is not a calendar. Give the address of one, not of the account.")
        return answer.findtext(".//s:getctag", None, NAMES) or None

    def between(self, start: datetime, end: datetime) -> list[Resource]:
        first, last = (f"{moment.astimezone(UTC):%Y%m%dT%H%M%SZ}" for moment in (start, end))
        return self._query(f'<c:time-range start="{first}" end="{last}"/>')

    def with_uid(self, part: str) -> list[Resource]:
        """Not by file name, which an app may change when it moves an event to another calendar."""
        return self._query(f'<c:prop-filter name="UID"><c:text-match>{escape(part)}</c:text-match></c:prop-filter>')

    def create(self, uid: str, content: bytes) -> None:
        self._put(self._url.join(f"{uid}.ics"), content, {"If-None-Match": "*"})

    def replace(self, resource: Resource, content: bytes) -> None:
        self._put(self._address(resource), content, {"If-Match": resource.etag})

    def delete(self, resource: Resource) -> None:
        self._send("DELETE", self._address(resource), {"If-Match": resource.etag}, b"", (200, 204, 404))

    def _address(self, resource: Resource) -> httpx.URL:
        return self._url.join(resource.path).copy_with(netloc=self._url.netloc)

    def _put(self, url: httpx.URL, content: bytes, condition: Mapping[str, str]) -> None:
        self._send("PUT", url, {"Content-Type": "text/calendar; charset=utf-8", **condition}, content, (200, 201, 204))

    def _query(self, test: str) -> list[Resource]:
        found = []
        for response in self._multistatus("REPORT", QUERY.format(test=test), depth=1).iterfind("d:response", NAMES):
            path = urlsplit(response.findtext("d:href", "", NAMES).strip()).path
            is_itself = unquote(path).rstrip("/") == self._url.path.rstrip("/")
            if text := response.findtext(".//c:calendar-data", "", NAMES).strip():
                found.append(Resource(path, response.findtext(".//d:getetag", "", NAMES).strip(), text))
            elif not is_itself or " 507" in response.findtext("d:status", "", NAMES):
                raise SourceUnavailable(f"{self.setting} held back some of its events. {REMEDIES[403]}")
        return found

    def _multistatus(self, method: str, body: str, depth: int) -> ElementTree.Element:
        headers = {"Content-Type": "application/xml; charset=utf-8", "Depth": str(depth)}
        try:
            return ElementTree.fromstring(self._send(method, self._url, headers, body.encode(), (207,)))
        except ElementTree.ParseError:
            raise SourceUnavailable(f"{self.setting} gave an answer that is not XML. {REMEDIES[404]}") from None

    def _send(
        self, method: str, url: httpx.URL, headers: Mapping[str, str], content: bytes, good: tuple[int, ...]
    ) -> bytes:
        body = bytearray()
        try:
            with self._client.stream(method, url, headers=headers, content=content) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > LARGEST_ANSWER:
                        limit = LARGEST_ANSWER // 10**6
                        raise SourceUnavailable(f"{self.setting} sent over {limit} MB, the limit. Lower days_ahead.")
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise SourceUnavailable(f"{self.setting} cannot be reached: {error}. {REMEDIES[404]}") from None
        except httpx.RequestError as error:
            raise Unanswered(f"{self.setting} did not answer a {method} ({type(error).__name__}).") from None
        status = response.status_code
        if status in good:
            return bytes(body)
        remedy = "See the server's log." if response.is_server_error else REMEDIES.get(status, REMEDIES[404])
        failure = Unanswered if status in GATEWAY_FAILURES else SourceUnavailable
        raise failure(f"{self.setting} answered a {method} with {status} {response.reason_phrase}. {remedy}")
