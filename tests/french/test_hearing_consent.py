import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.hearing.consent import hear_no, hear_yes
from onrecord.hearing.utterance import Utterance, fold, tongue

YESES = [
    "Oui.",
    "Oui, oui !",
    "Ouais.",
    "Si.",
    "Si, si, c'est ça.",
    "D'accord.",
    "OK, très bien.",
    "C'est ça.",
    "C’est bien ça, merci.",
    "Oui, c'est bon.",
    "Tout à fait.",
    "Parfait, merci beaucoup.",
    "Ça me convient.",
    "Ça marche pour moi.",
    "Allez-y, s'il vous plaît.",
    "Oui, je veux bien.",
    "Je confirme.",
    "Bien sûr.",
    "Oui, pas de souci.",
    "Euh, oui, c'est exact.",
    "Oui, c'est le bon numéro.",
]
NOT_YESES = [
    "Non.",
    "Oui, mais.",
    "Oui, mais pas mardi.",
    "Oui, si.",
    "Oui, si c'est possible.",
    "Si c'est bon.",
    "Si vous voulez.",
    "Oui et non.",
    "Oui, et",
    "Oui, euh",
    "Je sais pas.",
    "Merci.",
    "Non merci.",
    "C'est bon, merci.",
    "Ça ira.",
    "Ça va.",
    "Bon.",
    "Ah bon ?",
    "Ah oui ?",
    "Mouais.",
    "Peut-être.",
    "Pourquoi pas.",
    "Je crois que oui.",
    "Normalement oui.",
    "C'est pas ça.",
    "Ça marche pas.",
    "Ça me va plus.",
    "Pas d'accord.",
    "Pas tout à fait.",
    "C'est bon ?",
    "C'est bien ça ?",
    "Est-ce correct",
    "D'accord ?",
    "Oui, à une heure.",
    "Oui, vendredi.",
    "Oui, enfin, non.",
    "Oui, attendez.",
    "Je vais confirmer.",
    "À confirmer.",
    "Je vous confirme.",
    "Je vous confirme ça demain.",
    "D'accord, je vais en parler à ma femme.",
    "D'accord, c'est meublé ?",
    "Oui, est-ce qu'on peut changer l'heure ?",
    "Oui, c'est quand déjà ?",
    "Oui, il y a un problème.",
    "Oui, alors, mon numéro",
    "Bonne journée.",
    "",
]
DOUBTS = ["non", "pas", "ne", "mais", "sauf", "attendez", "peut-être", "plutôt", "mardi", "à 16h", "annulez", "enfin"]


def said(text):
    return Utterance(tongue("fr").tokens(text), tongue("fr"))


@pytest.mark.parametrize("text", YESES)
def test_a_clean_yes(text):
    assert hear_yes(said(text))
    assert hear_yes(said(fold(text).replace("'", " ")))
    assert not hear_no(said(text))


@pytest.mark.parametrize("text", NOT_YESES)
def test_anything_else_is_not_a_yes(text):
    assert hear_yes(said(text), "book") is None
    assert hear_yes(said(fold(text)), "book") is None


@given(st.sampled_from(YESES), st.sampled_from(DOUBTS), st.integers(0, 6))
def test_one_word_of_doubt_anywhere_spoils_a_yes(yes, doubt, position):
    words = yes.split()
    assert hear_yes(said(" ".join([*words[:position], doubt, *words[position:]])), "book") is None


@given(
    st.sampled_from(YESES),
    st.sampled_from(["", "et est-ce que", "quel", "pouvez-vous", "c'est combien"]),
    st.sampled_from(DOUBTS[:-1]),
    st.sampled_from(["", " ?", " s'il vous plaît."]),
)
def test_a_doubt_is_not_carried_in_by_a_question(yes, opener, doubt, end):
    assert hear_yes(said(f"{yes} {opener} {doubt}{end}"), "book") is None


@given(st.lists(st.sampled_from(tongue("fr").data["words"]["harmless"]), max_size=5))
def test_politeness_alone_is_never_a_yes(phrases):
    assert hear_yes(said(", ".join(phrases)), "book") is None


@pytest.mark.parametrize(
    ("text", "operation"),
    [("Oui, réservez.", "book"), ("Annulez-la.", "cancel"), ("Oui, décalez le rendez-vous.", "move")],
)
def test_an_order_assents_only_to_its_own_operation(text, operation):
    operations = (None, "book", "cancel", "move", "callback")
    assert [other for other in operations if hear_yes(said(text), other)] == [operation]


@pytest.mark.parametrize("text", ["N'annulez pas.", "Annulez ?", "Si j'annule."])
def test_a_doubtful_order_does_not_assent(text):
    assert hear_yes(said(text), "cancel") is None
