from contextlib import closing

from bs4 import BeautifulSoup

from tests.routes.callers import Caller, Reception
from tests.routes.servers import SECRET, Web
from tests.store.servers import until


def test_what_is_undelivered_shows_with_its_cause_until_it_is_sent_or_discarded(new_business, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    with closing(Web()) as hook:
        webhook = f'\n[notify.webhook]\nurl = "{hook.url}"\nsecret_env = "HOOK_SECRET"\n'
        business, hook.status = new_business(edit=lambda text: text + webhook), 410
        owner, dispatch = business.owner(), business.agent.dispatch
        assert "Undelivered" not in owner.get("/bookings").text
        _, code = business.book()
        owner.submit(f"/bookings/{code}/cancelled?view=new")
        with dispatch.running():
            until(lambda: all(row.problem for row in dispatch.outbox.undelivered()))
            page = BeautifulSoup(owner.get("/deliveries").text, "lxml")
            booked, cancelled = page.select("li.task")
            assert "Undelivered 2" in page.nav.text and "Booking cancelled" in cancelled.text
            assert "New booking" in booked.text and "status 410" in booked.text and "Given up" in booked.text
            first, second = (row.select_one("[name=id]")["value"] for row in (booked, cancelled))
            assert business.client().post("/deliveries/discarded", data={"id": first}).status_code != 200
            hook.status = 200
            owner.submit("/deliveries/discarded", id=first)
            owner.submit("/deliveries/hastened", id=second)
            until(lambda: not dispatch.undelivered())
    assert hook.received[-1].json["data"]["by"] == "staff" and len(hook.received) == 3
    assert "Everything has been delivered" in owner.get("/deliveries").text
    assert owner.submit("/deliveries/hastened", id=second).status_code == 400


def test_a_call_shows_its_transfer_with_the_summary_as_text(new_business):
    transfer = '\n[routes.reception]\ntype = "transfer"\nto = "201"\nhours = "24/7"\n'
    business = new_business(edit=lambda text: text.replace("\nclosed = ", "\n# closed = ") + transfer)
    caller = Caller(business.agent, operator=Reception())
    caller.says("Who painted the <b>Mona Lisa</b>?", "A person, please.")
    caller.comes_back("no_answer")
    page = BeautifulSoup(business.owner().get(f"/calls/{caller.call.id}").text, "lxml")
    assert "(nobody answered)" in page.text and "Said: “Who painted the <b>Mona Lisa</b>?”" in page.text
