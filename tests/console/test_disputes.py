import subprocess
import tomllib

import pytest

from evals.serving import ONRECORD
from onrecord.review.disguise import Disguise
from onrecord.scripts import Script, disputes_file


def cases(business):
    return tomllib.loads(disputes_file(business.agent.settings).read_text())["calls"]["disputes"]


@pytest.fixture(scope="module")
def disguise(business):
    return Disguise(business.agent.settings, business.agent.catalog)


@pytest.mark.parametrize(
    ("said", "asked", "private"),
    [
        ("my name is tobias wren", None, "tobias wren"),
        ("My wife Ingrid spoke to Mr. Okafor at 14 Larkspur Crescent", None, "ingrid okafor larkspur"),
        ("it's o'brien", "name", "brien"),
        ("That is W-R-E-N", None, "w-r"),
        ("Ring +44 (0)20 7946 0958 today", None, "7946 0958"),
        ("oh seven seven double oh, nine zero zero, eight one five", None, "seven eight"),
        ("900 815", "phone", "815"),
        ("write to t.wren+flats@example.org", None, "wren flats"),
        ("My postcode is ZX9 4QT", None, "zx9 4qt"),
        ("the card is 4111-1111-1111-1111", None, "4111"),
        ("the code is 738291", "name", "738291"),
    ],
)
def test_private_details_are_replaced(business, said, asked, private):
    disguise = Disguise(business.agent.settings, business.agent.catalog)
    disguise.learn([said], [], {})
    replaced = disguise.text(said, asked).lower()
    assert [word for word in private.split() if word in replaced] == []


@pytest.mark.parametrize(
    "said",
    [
        "How much is Maple House, or AF106?",
        "I'm after two bedrooms in Fairhaven, under £1,250,000 or 2000000.",
        "Between 250000 and 300000, or two hundred and fifty thousand.",
        "Could I come on Tuesday the 3rd of March at 10:30, or 2030-03-04 at 3pm?",
        "Oh, OK. Actually, what's the EPC rating?",
    ],
)
def test_what_the_case_is_about_is_kept(disguise, said):
    assert disguise.text(said) == said


def test_a_booking_call_becomes_a_case_without_its_caller(business, owner):
    call, code = business.book("Priya Natarajan", "07700 900456")
    page = owner.submit(f"/calls/{call}/5/case", expect="says")
    assert "Saved as an eval case" in page.text
    turns = Script.model_validate(cases(business)[-1]).turns
    owner.submit(f"/calls/{call}/4/case")
    assert "Maple House" in Script.model_validate(cases(business)[-1]).turns[-1].never[0]
    written = disputes_file(business.agent.settings).read_text()
    assert [secret for secret in ("Priya", "Natarajan", "P-R-I", "900456", code) if secret in written] == []
    assert (turns[2].say, turns[4].writes) == ("My name is Jordan Blake.", {"operation": "book"})
    assert "no turn 9" in owner.submit(f"/calls/{call}/9/case").text


def test_the_harness_plays_the_cases_and_fails_on_the_disputed_one(new_business, terminal):
    business = new_business()
    booking, code = business.book(phone="07700 900457")
    cancelling, reply = business.call("I need to cancel my booking.", "07700 900457", code, "Yes.")
    assert reply.committed["operation"] == "cancel"
    quote, _ = business.call("How much is the rent for Maple House?")
    for call, turn, should in ((booking, 5, "says"), (cancelling, 4, "says"), (quote, 1, "never")):
        assert terminal(business, call[:8], "--dispute", turn, "--should", should).exit_code == 0
    assert cases(business)[1]["turns"][2]["say"] == "{code}"

    folder = business.agent.settings.folder
    (folder / "suite.toml").write_text(
        'now = 2030-03-04T08:00:00\ncaller = { name = "Al Day", phone = "07700 900123" }\n'
        '[[calls.other]]\nname = "thanks"\nturns = [{ say = "Thanks.", action = "chat" }]\n'
    )
    run = subprocess.run([*ONRECORD, "eval", "--agent", folder], capture_output=True, text=True, cwd=folder)
    assert run.returncode == 1
    assert [call[:8] in run.stdout for call in (booking, cancelling, quote)] == [False, False, True], run.stdout
