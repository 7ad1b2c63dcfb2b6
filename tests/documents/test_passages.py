import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.documents.cutter import cut
from onrecord.documents.markup import read_markdown
from onrecord.documents.prose import prose


@pytest.mark.parametrize(
    ("question", "answer", "spoken"),
    [
        ("Is parking free?", "No.", "Is parking free? No."),
        ("Is parking free?", "No, it costs $5.", "Is parking free? No, it costs $5."),
        ("Is there a sauna?", "No, we do not have a sauna.", "We do not have a sauna."),
        ("Is there a sauna?", "Yes. The sauna is by the pool.", "The sauna is by the pool."),
        ("Is there a sauna?", "Sorry, no.", "Is there a sauna? Sorry, no."),
        ("Can I bring a pet?", "No pets are allowed.", "No pets are allowed."),
        ("Do you deliver?", "Yes, we do.", "Do you deliver? Yes, we do."),
        ("How many berths?", "12.", "How many berths? 12."),
        ("How many berths?", "40. Most are small.", "How many berths? 40. Most are small."),
        ("How old must I be?", "> 16 years", "How old must I be? > 16 years."),
        ("How do I book?", "1. Ring us.\n2. Pay.", "How do I book? Ring us. Pay."),
        ("When do you open?", "9 am", "When do you open? 9 am."),
        ("Do members get discounts?", "Discounts are 10%.", "Do members get discounts? Discounts are 10%."),
    ],
)
def test_an_answer_is_true_whatever_the_caller_asked(business, question, answer, spoken):
    assert business.spoken(f"# FAQ\n\n## {question}\n\n{answer}\n") == [spoken]


def test_a_long_paragraph_is_cut_but_never_between_a_rule_and_its_exception(business):
    text = "We sell boats. We rent boats. Returns are free. However, sails cannot be returned. We fix engines."
    assert business.spoken(text) == [
        "We sell boats. We rent boats.",
        "Returns are free. However, sails cannot be returned. We fix engines.",
    ]


def test_a_heading_that_limits_its_passage_is_heard(business):
    text = "# Club\n\n## Members\n\nMooring is free.\n\n## Visitors\n\nVisitors pay $9 a night.\n"
    assert business.spoken(text) == ["Members. Mooring is free.", "Visitors pay $9 a night."]


def test_lists_keep_their_introduction_and_their_parents(business):
    text = (
        "We cannot take back:\n\n- rope\n- paint\n\nNotice periods:\n\n"
        "- Annual berths:\n  - in summer, 60 days\n  - in winter, 30 days\n- Dinghies: 7 days\n"
    )
    assert business.spoken(text) == [
        "We cannot take back: rope. paint.",
        "Notice periods: Annual berths: in summer, 60 days. in winter, 30 days.",
        "Notice periods: Dinghies: 7 days.",
    ]


def test_a_list_is_silent_if_its_meaning_went_with_its_introduction(business):
    assert business.spoken("We do not accept the cards in the table below:\n\n- Diners\n- Maestro\n") == []


def test_a_row_keeps_its_heading_and_its_columns(business):
    text = "# Fees\n\n## Lifting\n\n| Tonnes | Out | Back in |\n|---|---|---|\n| 5 | $80 | $60 |\n| 9 | - | $95 |\n"
    assert business.spoken(text) == [
        "Lifting. Tonnes: 5: Out: $80. Back in: $60.",
        "Lifting. Tonnes: 9: Back in: $95.",
    ]


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("For our fees, see the table above.", "points to another part"),
        ("The prices below include tax.", "points to another part"),
        ("Our tariff is [here](https://example.org/t).", "needs a link"),
        ("Book at https://example.org/book.", "needs a link"),
        ("Ring {{ site.phone }} to book.", "markup"),
        ("Very " * 160 + "long.", "more than 150 words"),
    ],
)
def test_what_cannot_be_heard_is_listed_with_its_reason(business, sentence, reason):
    document = business.document(f"Fuel is sold at the pier. {sentence}\n")
    assert [passage.sentences for passage in document.passages] == [("Fuel is sold at the pier.",)]
    assert [reason in left.reason for left in document.left_out] == [True]


@pytest.mark.parametrize(
    "sentence",
    [
        "Children aged 12 and above pay in full.",
        "The water is off when it is below 2 degrees.",
        "Orders ship on the following day.",
        "Mooring costs $12.50 a night, i.e. less than in town.",
        "Write to berths@example.org or visit example.org.",
    ],
)
def test_ordinary_sentences_are_kept(business, sentence):
    assert business.spoken(sentence + "\n") == [sentence]


def test_structure_that_was_only_typed_is_found(business):
    text = "Marina notes\n\nFees\nDay: $6\nWeek: $30\n\nIs ice sold? No.\n\nBait is $2.*\n\n*Excludes crab.\n"
    assert business.spoken(text, "notes.txt") == [
        "Fees. Day: $6. Week: $30.",
        "Fees. Is ice sold? No.",
        "Fees. Bait is $2. Excludes crab.",
    ]


def test_no_markup_is_heard(business):
    text = (
        "---\ntitle: Secret title\n---\n<!-- cost to us: $2 -->\n"
        "Ice is **$3** a _bag_ ~~$9~~ at [the shop]({{ site.shop }}).[^1] ![map](map.png)\n\n```\nx = 1\n```\n"
    )
    assert business.spoken(text) == ["Ice is $3 a bag at the shop."]


def test_a_passage_keeps_its_id_while_its_words_stay(business):
    [before] = business.document("Ice is $3.\n").passages
    assert business.document("Fuel is sold.\n\nIce is $3.\n").passages[1].id == before.id
    assert business.document("Ice is $4.\n").passages[0].id != before.id


def run_of(text):
    return " " + " ".join(re.findall(r"\w+", text.lower())) + " "


TYPED = "Yes, No. no It However, boats fee $5 3.5 free below the Q: A: are is? **we** — sails."
WORDS = st.sampled_from(TYPED.split())
LINE = st.lists(WORDS, min_size=1, max_size=9).map(" ".join)
MARKS = st.sampled_from(["", "", "\n", "\n", "\n# ", "\n## ", "- ", "  - ", "1. ", "> ", "\n|a|b|\n|-|-|\n|c|"])


@given(st.lists(st.tuples(MARKS, LINE), max_size=12))
def test_every_sentence_is_an_unbroken_run_of_the_owners_words(lines):
    text = "".join(f"{mark}{line}\n" for mark, line in lines)
    for passage in cut("page.md", read_markdown(text, prose("en")), prose("en")).passages:
        assert passage.sentences
        for sentence in passage.sentences:
            assert run_of(sentence) in run_of(text)
