import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.hearing.contact import phone_progress
from pipeline.phone.number import callers_number


@pytest.mark.parametrize(
    ("presented", "country", "number"),
    [
        ("+442079460123", "GB", "02079460123"),
        ("442079460123", "GB", "02079460123"),
        ("00442079460123", "GB", "02079460123"),
        ("02079460123", "GB", "02079460123"),
        ("+447700900123", "GB", "07700900123"),
        ("+33612345678", "GB", "+33612345678"),
        ("33612345678", "GB", "+33612345678"),
        ("33612345678", "FR", "0612345678"),
        ("12125550123", "US", "2125550123"),
        ("+390212345678", "IT", "0212345678"),
        ("+442079460123", None, "+442079460123"),
        ("2125550123", None, None),
    ],
)
def test_a_number_is_given_as_its_owner_would_say_it(presented, country, number):
    assert callers_number(presented, country) == number


@pytest.mark.parametrize("country", ["GB", "US", "FR", "DE", None])
@pytest.mark.parametrize(
    "presented", ["", "anonymous", "Restricted", "201", "0000000000", "+266696687", "7378742883", "+17378742883", "+"]
)
def test_a_withheld_or_internal_number_is_none(presented, country):
    assert callers_number(presented, country) is None


@given(st.from_regex(r"\+?[0-9]{0,16}", fullmatch=True) | st.text(), st.sampled_from(["GB", "US", "FR", "AR", None]))
def test_whatever_is_taken_would_be_taken_from_the_caller_too(presented, country):
    number = callers_number(presented, country)
    assert number is None or phone_progress(number, country) == "whole"


def test_a_local_mobile_is_the_same_number_afterwards_in_every_country():
    for country in phonenumbers.SUPPORTED_REGIONS:
        if mobile := phonenumbers.example_number_for_type(country, phonenumbers.PhoneNumberType.MOBILE):
            presented = phonenumbers.format_number(mobile, phonenumbers.PhoneNumberFormat.E164)
            assert phonenumbers.parse(callers_number(presented, country), country) == mobile
