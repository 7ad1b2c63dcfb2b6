"""Mail, webhooks and texts reach real servers at least once, under one id, whatever fails in between."""

import base64
import logging
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from itertools import count
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme
from standardwebhooks import Webhook, WebhookVerificationError

from onrecord.config import load_settings
from onrecord.errors import OnRecordError
from onrecord.executor import Executor
from onrecord.routes.dispatch import Dispatch
from onrecord.routes.outbox import LEASE
from onrecord.store.database import open_store
from onrecord.store.desk import Desk
from onrecord.store.diary import open_diary
from onrecord.store.tables import deliveries
from onrecord.writes import Book, Callback, Cancel, Move, Text
from tests.routes.callers import MOBILE
from tests.routes.servers import SECRET, TOKEN, Smtp, Web
from tests.store.servers import free_port, running_postgresql, until

NOW = datetime(2027, 3, 1, 8, tzinfo=UTC)
THURSDAY = NOW + timedelta(days=3, hours=2)
OFFICE = """
name = "Test Homes"
timezone = "Europe/London"
schedule.hours = "Mo-Fr 09:00-18:00"
appointments.visit.item = false
routes.callback.type = "callback"
"""
AWKWARD = 'Zoë & "Co"\r\nBcc: spy@example.com\r\n.\r\nNumber: 999 {token} <b>%0A&to=+1'
CALLBACK = Callback("callback", "Nora Quill", MOBILE, "A survey")


class Office:
    """One server's view of an agent, with no models."""

    keys = count()

    def __init__(self, folder, settings=None):
        if settings is not None:
            (folder / "agent.toml").write_text(OFFICE + settings)
        self.settings = settings = load_settings(folder)
        self.engine = open_store(settings)
        self.diary, self.dispatch = open_diary(settings, self.engine), Dispatch(settings, self.engine)
        self._executor = Executor(settings, self.engine, self.diary, None)

    def run(self, write):
        key = f"key-{next(self.keys)}"
        return self._executor.run(write, key=key, call=key, now=NOW)

    def deliver(self):
        with self.dispatch.running():
            until(lambda: not self.dispatch.undelivered())

    def failure(self):
        """The one delivery, once it has been tried in vain."""
        with self.dispatch.running():
            until(lambda: self.dispatch.outbox.undelivered()[0].problem)
        [row] = self.dispatch.outbox.undelivered()
        return row

    def let_pass(self, time):
        with self.engine.begin() as connection:
            for row in connection.execute(deliveries.select()).all():
                earlier = {"at": row.at - time, "due": row.due and row.due - time}
                connection.execute(deliveries.update().filter_by(id=row.id).values(earlier))


def webhook(url):
    return f'[notify.webhook]\nurl = "{url}"\nsecret_env = "HOOK_SECRET"\n'


def mail(port, more='security = "none"'):
    people = 'sender = "Agent <agent@example.com>"\nto = ["desk@example.com", "boss@example.com"]'
    return f'[notify.mail]\nhost = "127.0.0.1"\nport = {port}\n{people}\n{more}\n'


def sms(url, more=""):
    return f'[notify.sms]\nurl = "{url}"\ntoken_env = "SMS_TOKEN"\ntimeout_seconds = 15\n{more}\n'


@pytest.fixture
def smtp():
    with closing(Smtp()) as server:
        yield server


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def tls(authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.fixture
def trusted(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))


def test_staff_hear_of_each_change_by_mail_and_by_a_webhook_that_the_reference_library_verifies(tmp_path, hook, smtp):
    office = Office(tmp_path, webhook(hook.url) + mail(smtp.port))
    first, second = (office.run(Book("visit", None, THURSDAY + timedelta(hours=h), "Ann", MOBILE)) for h in (0, 2))
    assert office.run(Book("visit", None, THURSDAY, "Bo", MOBILE)).status == "taken"
    office.run(Move(first.result["code"], THURSDAY + timedelta(days=1)))
    office.run(Cancel(first.result["code"]))
    Desk(office.engine, office.diary).cancel_booking(second.result["code"], NOW)
    office.run(CALLBACK)
    assert not hook.received and not smtp.received
    office.deliver()
    events = [Webhook(SECRET).verify(request.body, dict(request.headers)) for request in hook.received]
    assert [(event["type"], event["data"].get("by")) for event in events] == [
        *[("booking.created", "caller")] * 2,
        ("booking.moved", "caller"),
        ("booking.cancelled", "caller"),
        ("booking.cancelled", "staff"),
        ("callback.requested", None),
    ]
    assert (events[2]["data"]["start"], events[2]["timestamp"]) == ("2027-03-05T10:00:00+00:00", NOW.isoformat())
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(hook.received[0].body.replace(b"Ann", b"Eve"), dict(hook.received[0].headers))
    assert len(smtp.received) == 6 and smtp.received[2]["Subject"] == "Booking moved · Friday 5 March 2027, 10:00"
    assert {"Name: Nora Quill", "Reason: A survey"} < set(smtp.received[5].get_content().splitlines())


def test_only_the_chosen_events_are_sent_and_each_secret_signs(tmp_path, hook, monkeypatch):
    other = "whsec_" + base64.b64encode(bytes(range(32))).decode()
    monkeypatch.setenv("HOOK_SECRET", f"{SECRET} {other}")
    office = Office(tmp_path, webhook(hook.url) + 'events = ["callback"]')
    office.run(Book("visit", None, THURSDAY, "Ann", MOBILE))
    office.run(CALLBACK)
    office.deliver()
    [request] = hook.received
    assert all(Webhook(secret).verify(request.body, dict(request.headers)) for secret in (SECRET, other))


def test_a_callers_words_stay_text(tmp_path, hook, smtp):
    office = Office(tmp_path, webhook(hook.url) + mail(smtp.port))
    office.run(Callback("callback", AWKWARD, MOBILE, AWKWARD))
    office.deliver()
    [message], [request] = smtp.received, hook.received
    assert request.json["data"]["reason"] == AWKWARD
    assert smtp.recipients == [["desk@example.com", "boss@example.com"]] and "Zo" not in str(message.items())
    lines = message.get_content().splitlines()
    assert [line.partition(":")[0] for line in lines] == ["Name", "Number", "Reason", "Call"]
    assert lines[0] == "Name: " + " ".join(AWKWARD.split())


def test_a_failed_delivery_backs_off_and_keeps_its_id(tmp_path, hook):
    office, hook.status = Office(tmp_path, webhook(hook.url)), 500
    office.run(CALLBACK)
    waits = []
    for _ in range(7):
        with office.engine.begin() as connection:
            connection.execute(deliveries.update().values(problem=None))
        row = office.failure()
        waits.append(row.due - datetime.now(UTC))
        office.let_pass(timedelta(days=1))
    assert waits[0] < waits[2] < waits[4] and waits[-1] <= timedelta(minutes=15)
    assert row.problem == "The webhook answered with status 500."
    hook.status = 204
    Office(tmp_path).deliver()
    assert len(hook.received) >= 8 and len({(r.headers["webhook-id"], r.body) for r in hook.received}) == 1


@pytest.mark.parametrize(("status", "retried"), [(302, True), (404, True), (410, False)])
def test_only_success_counts_and_no_redirect_is_followed(tmp_path, hook, status, retried):
    office, hook.status = Office(tmp_path, webhook(hook.url)), status
    office.run(CALLBACK)
    assert bool(office.failure().due) == retried and {request.path for request in hook.received} == {"/in"}


def test_a_delivery_outlives_a_server_that_is_killed_while_sending_it(tmp_path, hook):
    office = Office(tmp_path, webhook(hook.url))
    office.run(CALLBACK)
    hook.ready.clear()
    program = """
import pathlib, sys, time
from onrecord.config import load_settings
from onrecord.routes.dispatch import Dispatch
from onrecord.store.database import open_store
settings = load_settings(pathlib.Path(sys.argv[1]))
with Dispatch(settings, open_store(settings)).running():
    time.sleep(600)
"""
    with subprocess.Popen([sys.executable, "-c", program, tmp_path]) as server:
        try:
            until(lambda: hook.received)
        finally:
            server.kill()
    hook.ready.set()
    office.let_pass(LEASE)
    office.deliver()
    assert len(hook.received) == 2 and len({request.headers["webhook-id"] for request in hook.received}) == 1


def test_two_servers_on_one_postgresql_send_each_once_and_share_the_limits(tmp_path, hook, gateway, monkeypatch):
    with running_postgresql() as postgresql, ExitStack() as running:
        monkeypatch.setenv("TEST_DATABASE", postgresql.database())
        settings = 'store.url_env = "TEST_DATABASE"\n' + webhook(hook.url) + sms(gateway.url, "per_day = 3")
        offices = [Office(tmp_path, settings), Office(tmp_path)]
        running.callback(lambda: [office.engine.dispose() for office in offices])
        for _ in range(40):
            offices[0].run(CALLBACK)
        with ThreadPoolExecutor(8) as pool:
            outcomes = list(pool.map(lambda n: offices[n % 2].run(Text(f"074001234{n:02}", "Hi")), range(16)))
        assert [outcome.status for outcome in outcomes].count("done") == 3
        offices[0].let_pass(LEASE)
        for office in offices:
            running.enter_context(office.dispatch.running())
        until(lambda: not offices[1].dispatch.undelivered())
        code = offices[0].run(Book("visit", None, THURSDAY, "Ann", MOBILE)).result["code"]
        assert offices[1].run(Cancel(code)).status == "done"
        until(lambda: not offices[1].dispatch.undelivered())
    assert len(hook.received) == len({request.headers["webhook-id"] for request in hook.received}) == 42
    assert len(gateway.received) == 3


def test_mail_waits_for_its_server_and_holds_up_nothing_else(tmp_path, hook):
    office = Office(tmp_path, webhook(hook.url) + mail(port := free_port()))
    office.run(CALLBACK)
    with office.dispatch.running():
        until(lambda: [row.channel for row in office.dispatch.outbox.undelivered() if row.problem] == ["mail"])
        until(lambda: office.dispatch.undelivered() == 1)
    [row] = office.dispatch.outbox.undelivered()
    assert row.problem == "The connection failed: Connection refused."
    office.let_pass(timedelta(days=30))
    with closing(Smtp(port)) as smtp:
        office.deliver()
    assert smtp.received[0]["Message-ID"] == f"<{row.id}@example.com>"


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_is_encrypted_and_logs_in(tmp_path, tls, trusted, monkeypatch, security):
    options = {"tls_context": tls} if security == "starttls" else {"ssl_context": tls, "auth_require_tls": False}
    with closing(Smtp(auth_required=True, **options)) as smtp:
        login = f'security = "{security}"\nuser = "agent"\npassword_env = "MAIL_PASSWORD"'
        office = Office(tmp_path, mail(smtp.port, login))
        office.run(CALLBACK)
        office.deliver()
        monkeypatch.setenv("MAIL_PASSWORD", "wrong")
        office.run(CALLBACK)
        assert "refused the user or the password" in office.failure().problem
    assert len(smtp.received) == 1


def test_nothing_goes_to_a_server_that_cannot_prove_itself_or_will_not_encrypt(tmp_path_factory, tls, smtp):
    with closing(Smtp(tls_context=tls)) as unproven, closing(Web(tls)) as web:
        login = 'user = "agent"\npassword_env = "MAIL_PASSWORD"'
        causes = {
            mail(unproven.port, login): "certificate verify failed",
            webhook(web.url): "certificate verify failed",
            mail(smtp.port, login): "does not offer the encryption",
        }
        for settings, cause in causes.items():
            office = Office(tmp_path_factory.mktemp("office"), settings)
            office.run(CALLBACK)
            assert cause in office.failure().problem
    assert not (unproven.logins or smtp.logins or smtp.received or web.received)


def test_a_webhook_is_delivered_over_https(tmp_path, tls, trusted):
    with closing(Web(tls)) as web:
        office = Office(tmp_path, webhook(web.url))
        office.run(CALLBACK)
        office.deliver()
    assert web.received[0].json["type"] == "callback.requested"


def test_one_unknown_recipient_is_shown_and_does_not_flood_the_others(tmp_path, smtp):
    office, smtp.unknown = Office(tmp_path, mail(smtp.port)), {"boss@example.com"}
    office.run(CALLBACK)
    row = office.failure()
    assert "boss@example.com (code 550)" in row.problem and row.due is None and len(smtp.received) == 1


def texted(office, message=AWKWARD):
    with office.dispatch.running():
        return office.dispatch.send_text(office.run(Text(MOBILE, message)).result["id"])


def test_a_gateway_may_take_json_a_form_or_a_query(tmp_path, gateway, caplog):
    caplog.set_level(logging.DEBUG)
    shapes = [
        'fields = { to = ["{to}"], body = "{text}" }\nheaders = { X-Key = "{token}" }',
        'format = "form"\nuser = "AC1"\nfields = { To = "{to}", From = "Homes", Body = "{text}" }',
        'format = "query"\nfields = { password = "{token}", to = "{digits}", text = "{text}" }',
    ]
    assert all(texted(Office(tmp_path, sms(f"{gateway.url}?v=2", shape))) for shape in shapes)
    as_json, form, query = gateway.received
    assert as_json.json == {"to": ["+447400123456"], "body": AWKWARD}
    assert (as_json.headers["X-Key"], as_json.headers["Authorization"]) == (TOKEN, None)
    assert parse_qs(form.body.decode()) == {"To": ["+447400123456"], "From": ["Homes"], "Body": [AWKWARD]}
    assert form.headers["Authorization"] == "Basic " + base64.b64encode(f"AC1:{TOKEN}".encode()).decode()
    asked = {"v": ["2"], "password": [TOKEN], "to": ["447400123456"], "text": [AWKWARD]}
    assert (query.method, parse_qs(urlsplit(query.path).query)) == ("GET", asked)
    assert TOKEN not in caplog.text and "7400123456" not in caplog.text


@pytest.mark.parametrize(("status", "retried"), [(200, False), (400, False), (401, True), (429, True), (500, True)])
def test_a_text_that_the_gateway_does_not_accept_is_not_sent(tmp_path, gateway, caplog, status, retried):
    office = Office(tmp_path, sms(gateway.url, "expect = 'queued'"))
    gateway.status, gateway.answer = status, b"Cannot send to +447400123456"
    assert not texted(office)
    [row] = office.dispatch.outbox.undelivered()
    assert bool(row.due) == retried and "7400123456" not in row.problem + caplog.text


def test_a_silent_gateway_is_given_up_on_and_a_stale_text_is_never_sent(tmp_path, gateway):
    office = Office(tmp_path, sms(gateway.url).replace("= 15", "= 0.3"))
    gateway.ready.clear()
    assert not texted(office)
    until(lambda: office.dispatch.outbox.undelivered()[0].problem == "The server did not answer in time.")
    office.let_pass(timedelta(hours=2))
    with office.dispatch.running():
        until(lambda: office.dispatch.outbox.undelivered()[0].due is None)
    [row] = office.dispatch.outbox.undelivered()
    assert "over an hour old" in row.problem
    with pytest.raises(OnRecordError, match="no longer waiting"):
        office.dispatch.outbox.hasten(row.id)


@pytest.mark.parametrize(("value", "remedy"), [("", "not set"), ("hunter2", "openssl rand"), ("clé", "ASCII")])
def test_a_bad_secret_stops_the_start_and_not_the_queueing(tmp_path, hook, monkeypatch, value, remedy):
    monkeypatch.setenv("HOOK_SECRET", value)
    office = Office(tmp_path, webhook(hook.url))
    assert office.run(CALLBACK).status == "done" and office.dispatch.undelivered() == 1
    with pytest.raises(OnRecordError, match=f"HOOK_SECRET.*{remedy}"):
        office.deliver()
