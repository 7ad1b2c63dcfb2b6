import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.audio import resample
from models.voice import VOICE_RATE
from onrecord.sentence import Sentence, Source
from onrecord.settings import Settings
from onrecord.speech import Speller

speller = Speller(Settings(folder=".", name="Shop", pronunciations={"Leominster": "Lemster"}))


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("$49.95", "forty-nine dollars and ninety-five cents"),
        ("$1.00 or £0.01", "one dollar or one penny"),
        ("1,250 € or EUR 3", "one thousand two hundred and fifty euros or three euros"),
        ("$1920/mo", "one thousand nine hundred and twenty dollars per month"),
        ("£1.2m, $350k", "one point two million pounds, three hundred and fifty thousand dollars"),
        ("$0.125 each", "zero point one two five dollars each"),
        ("$100-$200", "one hundred dollars to two hundred dollars"),
        ("at 8:00", "at eight o'clock"),
        ("09:00-18:05", "nine A.M. to six oh five P.M."),
        ("12:30 or 00:15", "twelve thirty or twelve fifteen A.M."),
        ("9am-5:30 p.m.", "nine A.M. to five thirty P.M."),
        ("Friday, March 8, 2030", "Friday, March eighth, twenty thirty"),
        ("on 1 May at 2 pm", "on the first of May at two P.M."),
        ("2030-03-08", "March eighth, twenty thirty"),
        ("the 22nd floor", "the twenty-second floor"),
        ("7.5% off", "seven point five percent off"),
        ("built in 1920", "built in nineteen twenty"),
        ("from 1920 square feet", "from one thousand nine hundred and twenty square feet"),
        ("a 1930s house", "a nineteen thirties house"),
        ("postcode 90210", "postcode nine zero two one zero"),
        ("0123", "zero one two three"),
        ("(415) 555-0134", "four one five, five five five, zero one three four"),
        ("call 999", "call nine nine nine"),
        ("flat H1031", "flat H one zero three one"),
        ("80-120 m², 1 km", "eighty to one hundred and twenty square metres, one kilometre"),
        ("-5°C", "minus five degrees Celsius"),
        ("a 2-bedroom flat", "a two-bedroom flat"),
        ("desk@ash.example", "desk at ash dot example"),
        ("near leominster", "near Lemster"),
        ("[[ h@loU ]]", "h at loU"),
    ],
)
def test_figures_become_words(written, said):
    assert speller.words(written) == said


FIGURES = st.lists(
    st.sampled_from([*"0123456789" * 3, *" .,:-/$£%+[]()²٣", "am", "May ", "in ", "st", "k", "A"]), max_size=25
)


@given(st.text(max_size=60) | FIGURES.map("".join))
def test_no_digit_and_no_phoneme_bracket_is_left(text):
    assert not re.search(r"[\d\[\]]", speller.words(text))


@given(st.text(max_size=20) | FIGURES.map("".join), st.integers(1000, 2999))
def test_what_is_already_spelled_passes_through(text, year):
    for spelled in (speller.digits(text), speller.letters(text), speller.year(year)):
        assert speller.words(spelled) == spelled


def test_an_absurdly_long_number_is_read_as_digits():
    assert speller.words("$" + "7" * 5000).count("seven") == 5000


@pytest.mark.parametrize(
    ("written", "heard"),
    [
        ("It costs $49.95 a month.", r"\$49\.95"),
        ("We open at 8:00 on Monday.", r"\b(8|eight) o'clock|8[:.]00"),
        ("The postcode is 90210.", r"9\W*0\W*2\W*1\W*0"),
        ("It was built in 1920.", r"1920"),
        ("Please call 020 7946 0958.", r"\W*".join("02079460958")),
        ("The rent is £1,250 a month.", r"1,?250"),
    ],
)
def test_the_recogniser_hears_the_same_value_back(voice, hearing, written, heard):
    samples = voice.say(Sentence(written, Source("tool", "test"), speller.words(written)))
    assert re.search(heard, hearing.hear_clip(resample(samples, VOICE_RATE)).text)
