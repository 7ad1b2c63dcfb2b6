"""Agents made by a plain `init`, for trades other than the demo's."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from onrecord.agent import Agent
from onrecord.config import load_settings
from onrecord.scaffold.agent import Inputs, create_agent
from onrecord.scaffold.survey import Columns

MONDAY = datetime(2027, 3, 1, 8, tzinfo=ZoneInfo("Europe/London"))
CARS = """Ref,Vehicle,Make,Year,Mileage,Fuel,Prev Owners,MOT Until,Price
C1,Ford Fiesta Zetec,Ford,2019,34200,Petrol,1,2027-05-12,£8995
C2,Ford Kuga Titanium,Ford,2021,27500,Diesel,1,2027-06-01,£18750
C3,Volkswagen Golf Match,Volkswagen,2019,41000,Petrol,2,2027-07-20,£13995
C4,Volkswagen Golf GTD,Volkswagen,2017,72300,Diesel,3,2027-08-02,£12500
C5,BMW 320d Sport,BMW,2018,55300,Diesel,2,2027-09-15,£18495
C6,Tesla Model 3,Tesla,2022,39000,Electric,1,2027-10-30,£21000
"""
TREATMENTS = """Ref,Treatment,Fee,Practitioner,Referral needed
T1,Sports massage,£55,Tom Blake,No
T2,Ultrasound scan,£180,Dr Lowe,Yes
T3,Mole check,£120,Dr Lowe,No
"""
POLICIES = """# Policies

## Cancellations
Please give 24 hours' notice to cancel. Later cancellations are charged at half the fee.

## Payment
We accept debit cards and bank transfer.

## Delivery
We deliver free within 30 miles. Further away, delivery costs £1.50 a mile.
"""


@pytest.fixture(scope="module")
def initialised(text_models, tmp_path_factory):
    def make(rows):
        folder = tmp_path_factory.mktemp("trade")
        (folder / "list.csv").write_text(rows, encoding="utf-8")
        (folder / "policies.md").write_text(POLICIES, encoding="utf-8")
        reference, name, spoken = rows.splitlines()[0].split(",", 2)
        given = {"catalog": str(folder / "list.csv"), "documents": folder / "policies.md"}
        create_agent(Inputs(folder, "Europe/London", columns=Columns(reference, name, spoken), **given))
        return Agent(load_settings(folder), *text_models, lambda: MONDAY)

    return make


@pytest.fixture(scope="module")
def dealer(initialised):
    return initialised(CARS)


@pytest.fixture(scope="module")
def clinic(initialised):
    return initialised(TREATMENTS)


@pytest.mark.parametrize(
    ("turns", "reference"),
    [
        (["How much is the Fiesta?"], "C1"),
        (["how much is the kuga"], "C2"),
        (["What's the price of the Tesla?"], "C6"),
        (["How much is the Golf?", "The diesel one."], "C4"),
        (["How much is the 2019 Golf?"], "C3"),
        (["How much is the BMW 320d?"], "C5"),
        (["How much is the Tesla?", "How much is the 2021 Ford?"], "C2"),
        (["How much is the Tesla?", "How much is the diesel Ford?"], "C2"),
    ],
)
def test_a_car_goes_by_its_model_or_its_make(dial, dealer, turns, reference):
    reply = dial(dealer).says(*turns)
    assert (reply.item, list(reply.fields)) == (reference, ["Price"])


@pytest.mark.parametrize(
    ("turns", "total"),
    [
        (["I'm after something 2019 or newer, under fifteen thousand."], 2),
        (["I'm after something 2000 and 21 or newer."], 2),
        (["Have you got a 2019 Ford?"], 1),
        (["Have you got anything from 2021?"], 2),
        (["Have you got anything under 2000?"], 0),
        (["Do you have any BMWs?"], 1),
        (["Any cars with around forty thousand miles?"], 3),
        (["I want a car with under 30,000 miles.", "Actually, make that forty thousand."], 3),
    ],
)
def test_a_search_for_a_car_gives_the_true_total(dial, dealer, turns, total):
    assert dial(dealer).says(*turns).total == total


@pytest.mark.parametrize(
    ("question", "fields"),
    [
        ("How many owners has it had?", {"Prev Owners": 1}),
        ("When does the MOT run out?", {"MOT Until": "2027-05-12"}),
        ("What make is it?", {"Make": "Ford"}),
    ],
)
def test_a_field_is_asked_for_without_its_whole_header(dial, dealer, question, fields):
    assert dial(dealer).says("How much is the Ford Fiesta?", question).fields == fields


@pytest.mark.parametrize(
    "turn",
    [
        "What about vans?",
        "What did you pay for it?",
        "What model is it?",
        "How much is the BMW X5?",
        "How much is the BMW 118?",
    ],
)
def test_what_a_dealer_has_not_got_on_record_is_refused(dial, dealer, turn):
    assert dial(dealer).says("How much is the Ford Fiesta?", turn).action == "refuse_and_route"


def test_a_car_is_introduced_by_its_year_and_mileage(dial, dealer):
    assert list(dial(dealer).says("Tell me about the Fiesta.").fields) == ["Year", "Mileage", "Price"]


def test_a_test_drive_is_booked_moved_and_cancelled(dial, initialised):
    caller = dial(initialised(CARS))
    caller.says("I'd like to test drive the BMW on Thursday at 10 am.", "Nora Quill", "07700 900123")
    assert "a test drive of the BMW 320d Sport on Thursday" in caller.text
    caller.says("Yes.", "Can I move my test drive to Friday at 11 am?", "Yes.")
    assert [(booking.item, booking.start.day) for booking in caller.bookings()] == [("C5", 5)]
    caller.says("I need to cancel my test drive.", "Yes.")
    assert not caller.bookings()


def test_a_treatment_goes_by_its_first_word(dial, clinic):
    caller = dial(clinic)
    assert caller.says("Do I need a referral for an ultrasound?").fields == {"Referral needed": True}
    assert caller.says("Who does it?").fields == {"Practitioner": "Dr Lowe"}


def test_asking_what_is_offered_browses(dial, clinic):
    assert dial(clinic).says("What treatments do you offer?").total == 3


def test_asking_about_cancelling_cancels_nothing(dial, clinic):
    caller = dial(clinic)
    assert caller.says("What happens if I have to cancel?").draft is None
    assert "24 hours' notice" in caller.text


def test_any_member_of_staff_is_a_person(dial, clinic):
    assert dial(clinic).says("Can I talk to the nurse?").asking == "name"


@pytest.mark.parametrize(
    "turn",
    [
        "We're thinking of putting our house on the market, could you value it?",
        "I'd like to rent out my two bedroom house.",
        "Do you sell garden furniture?",
    ],
)
def test_the_catalog_s_words_about_other_things_start_no_search(caller, turn):
    assert caller.says(turn).action in ("answer", "ask", "refuse_and_route")
    assert caller.reply.total is None


def test_a_seller_may_also_be_searching(caller):
    assert caller.says("We're selling our house and looking for a bungalow.").total == 2


def test_a_label_used_as_a_common_word_asks_for_no_field(caller):
    reply = caller.says("How much is Willow Court?", "How do I go about making an offer?")
    assert reply.action != "quote"
    assert reply.asking != "item"
