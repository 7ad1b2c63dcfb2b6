import csv
import io
import json

from hypothesis import given
from hypothesis import strategies as st

from onrecord.review.exports import COLUMNS, export
from onrecord.store.journal import Journal
from onrecord.writes import Callback, Cancel, Request


def test_a_booking_is_new_until_handled_and_again_when_its_caller_cancels(business, owner, terminal):
    agent, (_, code) = business.agent, business.book()

    def views():
        return [view for view in ("new", "upcoming", "all") if code in owner.get(f"/bookings?view={view}").text]

    assert views() == ["new", "upcoming", "all"]
    assert terminal(business, "--handled", code).exit_code == 0
    assert views() == ["upcoming", "all"]
    agent.executor.run(Cancel(code), key="cancel", call="another", now=agent.now())
    assert views() == ["new", "all"]
    assert "cancelled" in terminal(business, "--bookings").output


def test_cancelling_frees_the_time(business, terminal):
    agent, (_, code) = business.agent, business.book(phone="07700 900777")
    (booking,) = agent.diary.find("07700900777", agent.now())
    assert agent.diary.obstacle("visit", booking.item, booking.start, agent.now()) == "taken"
    assert terminal(business, "--cancel", code).exit_code == 0
    assert agent.diary.obstacle("visit", booking.item, booking.start, agent.now()) is None
    assert "No upcoming booking" in str(terminal(business, "--cancel", code).exception)


def test_callbacks_are_paged_and_worked_through(business, owner, terminal):
    agent = business.agent
    for n in range(1, 52):
        agent.executor.run(Callback("callback", f"Caller {n}.", "0770", "x"), key=f"k{n}", call="c", now=agent.now())
    assert ["Caller 51." in owner.get(f"/callbacks?page={page}").text for page in (0, 1)] == [False, True]
    terminal(business, "--called", 1)
    assert "Caller 1." not in terminal(business, "--callbacks").output
    assert "Caller 1." in owner.get("/callbacks?view=handled").text
    owner.submit("/callbacks/1/reopened?view=handled")
    assert len(owner.get("/callbacks.json?view=waiting").json()) == 51
    assert "No callback request" in owner.submit("/callbacks/99/handled?view=all").text


def test_an_unconfirmed_transaction_shows_until_it_is_settled(business, owner):
    assert "Unconfirmed" not in owner.get("/calls").text
    Journal(business.agent.store).enter("c:3", Request("refund", {"amount": 20}), "c", business.agent.now())
    assert "Unconfirmed" in owner.get("/calls").text
    assert "refund" in owner.get("/unsettled").text
    assert [owner.submit("/unsettled", key="c:3").status_code for _ in range(2)] == [303, 400]
    assert Journal(business.agent.store).unsettled() == []


def test_an_export_holds_each_sentence_and_keeps_caller_text_as_text(business, owner, terminal):
    formula = '=HYPERLINK("x"),"é"\nmarmalade'
    call, _ = business.call(formula, "How much is the rent for Maple House?", caller="07700900321")
    records = owner.get("/calls.json?phone=900321").json()
    assert records == json.loads(terminal(business, call, "--export", "json").stdout)
    assert len(records) == sum(len(exchange.sentences) for exchange in business.agent.ledger.exchanges(call))
    quote = next(record for record in records if record["source"] == "catalog:AF106")
    assert (list(quote["values"]), quote["playback"], quote["confidence"] > 0) == (["rent"], "heard", True)
    assert formula in [record["heard"] for record in records]
    rows = list(csv.DictReader(io.StringIO(owner.get(f"/calls/{call}/export.csv").content.decode("utf-8-sig"))))
    assert (f"'{formula}", "'07700900321") in [(row["heard"], row["caller"]) for row in rows]


@given(st.text('=+-@;,\t\r\n" \x00a1'), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whichever_delimiter_the_spreadsheet_expects(text, delimiter):
    sheet = "".join(export("callbacks", [dict.fromkeys(COLUMNS["callbacks"], text)], "csv", None))
    cells = [cell for row in csv.reader(io.StringIO(sheet, newline=""), delimiter=delimiter) for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []
