"""What the French agent writes, and what its synthesiser gets."""

import re
from datetime import date, time
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_to_num import text2num

from evals.harness.wording import deeds, figures
from onrecord.catalog.values import Amount, Criterion, Item
from onrecord.errors import OnRecordError
from onrecord.figures import has_figure, mask_figures
from onrecord.settings import CatalogSettings, Field, Settings
from onrecord.wording import Wording
from onrecord.wording.describe import Describer
from onrecord.wording.values import Values


def french(noun=("bien", "biens"), **more):
    catalog = CatalogSettings(source="biens.csv", id_column="ref", name_column="nom", noun=noun)
    return Settings(folder=Path(), name="Agence", language="fr", currency="EUR", catalog=catalog, **more)


WORDING = Wording(french())
VALUES = Values(french(), WORDING)
say = WORDING.speller.words


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("1 200 €", "mille deux cents euros"),
        ("1\u202f200\u00a0€", "mille deux cents euros"),
        ("1.200 €", "mille deux cents euros"),
        ("97 €", "quatre-vingt-dix-sept euros"),
        ("12,50 €", "douze euros cinquante"),
        ("12€50", "douze euros cinquante"),
        ("12,05 €", "douze euros et cinq centimes"),
        ("0,80 €", "quatre-vingts centimes"),
        ("2 000 000 €", "deux millions d'euros"),
        ("1,2 M€", "un virgule deux million d'euros"),
        ("850 € CC/mois", "huit cent cinquante euros charges comprises par mois"),
        ("850 € 3 chambres", "huit cent cinquante euros trois chambres"),
        ("T2 850 €", "T deux huit cent cinquante euros"),
        ("80-120 €", "quatre-vingts à cent vingt euros"),
        ("15 h 30", "quinze heures trente"),
        ("9h-12h30", "neuf heures à douze heures trente"),
        ("09:05", "neuf heures cinq"),
        ("21h00", "vingt et une heures"),
        ("24h/24 et 7j/7", "vingt-quatre heures sur vingt-quatre et sept jours sur sept"),
        ("le 1er mars 2027", "le premier mars deux mille vingt-sept"),
        ("le 3/4/2027", "le trois avril deux mille vingt-sept"),
        ("en 1998", "en mille neuf cent quatre-vingt-dix-huit"),
        ("45,5 m²", "quarante-cinq virgule cinq mètres carrés"),
        ("1,05 m", "un virgule zéro cinq mètre"),
        ("3,25 %", "trois virgule vingt-cinq pour cent"),
        ("noté 4,5/5", "noté quatre virgule cinq sur cinq"),
        ("au 3e étage, en 1re classe", "au troisième étage, en première classe"),
        ("21 places pour 1 nuit ou 1 an", "vingt et une places pour une nuit ou un an"),
        ("75011 Paris", "soixante-quinze, zéro onze Paris"),
        ("réf. AF101", "référence A F cent un"),
        ("0639980134", "zéro six, trente-neuf, quatre-vingt-dix-huit, zéro un, trente-quatre"),
        ("+33 (0)1 99 00 80 10", "plus trente-trois, un, quatre-vingt-dix-neuf, zéro zéro, quatre-vingts, dix"),
        ("appelez le 112", "appelez le cent douze"),
        ("info@mon-agence.fr", "info arobase mon tiret agence point fr"),
    ],
)
def test_figures_become_words(written, spoken):
    assert say(written) == spoken


@given(st.integers(0, 999_999_999))
def test_a_sum_is_heard_as_the_same_number(euros):
    spoken = say(VALUES.money(Decimal(euros)).speech)
    assert text2num(re.sub(r" (d')?euros?$", "", spoken), "fr") == euros


@given(st.text("0123456789", min_size=1, max_size=14))
def test_a_code_is_heard_as_the_same_digits(code):
    def digits(group):
        rest = group.replace("zéro", "").strip()
        return "0" * group.count("zéro") + (str(text2num(rest, "fr")) if rest else "")

    assert "".join(map(digits, VALUES.code(code).speech.split(", "))) == code


@given(st.times())
def test_any_time_is_hours_then_minutes(moment):
    spoken = say(VALUES.time(moment).speech).replace("minuit", "zéro heure")
    parts = [text2num(re.sub(r"\bune\b", "un", part), "fr") if part else 0 for part in re.split(r" heures? ?", spoken)]
    assert parts == [moment.hour, moment.minute]


@given(st.text("0123456789 \u202f,.:/-+€%hHerm²kM(T)x", max_size=30))
def test_no_digit_reaches_the_synthesiser(text):
    assert not re.search(r"\d", say(text))


def test_a_booking_agrees_with_its_kind():
    def booked(kind, wording=WORDING):
        day, moment = VALUES.date(date(2027, 3, 1)), VALUES.time(time(15, 30))
        return wording.tool("book", "booked", {}, kind=kind, day=day, time=moment).text

    assert booked("visite") == "Votre visite est réservée pour le lundi 1er mars à 15 h 30."
    assert booked("essai routier").startswith("Votre essai routier est réservé pour")
    assert booked("manip").startswith("Votre manip est réservé pour")
    assert booked("manip", Wording(french(genders={"manip": "feminine"}))).startswith("Votre manip est réservée pour")


@pytest.mark.parametrize(
    "named",
    [
        *("le loyer", "les charges", "le prix", "l'adresse", "les frais de dossier", "les honoraires", "la durée"),
        *("le kilométrage", "la boîte de vitesses", "la couleur", "le véhicule", "la hauteur", "le DPE", "la plage"),
        *("la consultation", "la capacité", "le rendez-vous", "les animaux", "le modèle", "l'hôtel", "le hall"),
    ],
)
def test_a_noun_gets_its_article(named):
    assert WORDING.fill("{label:le}", label=re.sub(r"^(l'|\w+ )", "", named)).text == named


@pytest.mark.parametrize(
    ("name", "joined"),
    [
        ("Angers", "d'Angers à Angers"),
        ("Le Mans", "du Mans au Mans"),
        ("Les Lilas", "des Lilas aux Lilas"),
        ("La Baule", "de La Baule à La Baule"),
        ("Hendaye", "de Hendaye à Hendaye"),
        ("Quai de Le Corbusier", "de Quai de Le Corbusier à Quai de Le Corbusier"),
    ],
)
def test_a_preposition_joins_a_name_and_leaves_the_rest_of_it(name, joined):
    assert WORDING.fill("de {name} à {name}", name=name).text == joined


@pytest.mark.parametrize(
    ("noun", "total", "spoken"),
    [
        (("bien", "biens"), 0, "Je n'ai trouvé aucun bien."),
        (("voiture", "voitures"), 0, "Je n'ai trouvé aucune voiture."),
        (("annonce", "annonces"), 1, "J'ai trouvé une annonce."),
        (("annonce", "annonces"), 21, "J'ai trouvé vingt et une annonces."),
        (("véhicule", "véhicules"), 81, "J'ai trouvé quatre-vingt-un véhicules."),
    ],
)
def test_a_total_agrees_with_the_noun(noun, total, spoken):
    assert Describer(french(noun), {}).total("found", total).speech == spoken


@pytest.mark.parametrize(
    ("name", "field", "value", "written"),
    [
        (
            "Studio Foch",
            Field(type="money", label="charges"),
            Amount(Decimal(40)),
            "Pour le Studio Foch, les charges sont de 40\u00a0€.",
        ),
        (
            "Azur",
            Field(type="money", label="prix"),
            Amount(Decimal(80), "about"),
            "Pour le bien Azur, le prix est d'environ 80\u00a0€.",
        ),
        (
            "Azur",
            Field(type="money", label="prix"),
            Amount(Decimal(80), "from"),
            "Pour le bien Azur, le prix est à partir de 80\u00a0€.",
        ),
        (
            "Azur",
            Field(type="money", label="taxe foncière"),
            None,
            "Pour le bien Azur, la taxe foncière n'est pas renseignée.",
        ),
        (
            "Azur",
            Field(type="count", label="salles de bains"),
            Amount(Decimal(1)),
            "Pour le bien Azur, il y a 1 salle de bains.",
        ),
        (
            "Azur",
            Field(type="count", label="étagères"),
            Amount(Decimal(0)),
            "Pour le bien Azur, il n'y a pas d'étagère.",
        ),
        (
            "Azur",
            Field(type="yes_no", label="draps fournis"),
            False,
            "Pour le bien Azur, les draps ne sont pas fournis.",
        ),
        ("Villa Rose", Field(type="yes_no", label="meublé"), True, "La Villa Rose est meublée."),
        ("Le Clos", Field(type="number", label="étage"), Amount(Decimal(0)), "Le Clos se trouve au rez-de-chaussée."),
        ("Le Clos", Field(type="text", label="vue", say="La vue de {item} : {value}."), "mer", "La vue du Clos : mer."),
    ],
)
def test_a_field_is_a_whole_sentence(name, field, value, written):
    (sentence,) = Describer(french(), {"column": field}).field(Item("B", name, {"column": value}), "column")
    assert sentence.text == written


def test_criteria_are_said_back():
    fields = {"c": Field(type="count", label="chambres"), "d": Field(type="date", label="livraison")}
    said = Describer(french(), fields).criteria(
        [Criterion("c", ">=", Amount(Decimal(1))), Criterion("d", ">=", date(2027, 4, 1))]
    )
    assert say(said.speech) == "au moins une chambre, livraison à partir du premier avril deux mille vingt-sept"


def test_an_owner_s_phrase_may_agree_but_only_in_a_known_form():
    own = Wording(french(phrases={"which_item": "C'est {noun:lequel/laquelle}, {noun:ce} ?"}))
    assert own.tool("catalog", "which_item", {}, noun="annonce").text == "C'est laquelle, cette annonce ?"
    with pytest.raises(OnRecordError, match="no form called mon"):
        Wording(french(phrases={"which_item": "C'est {noun:mon} ?"}))


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Un loyer de mille deux cents euros.", "Un loyer de [nombre] euros."),
        ("Quatre-vingt-dix-sept lots, vingt et une caves.", "[nombre] lots, [nombre] caves."),
        (
            "Une caution d'un mois, rendue sous une semaine.",
            "Une caution d'[nombre] mois, rendue sous [nombre] semaine.",
        ),
        ("Un immeuble neuf de neuf étages.", "Un immeuble neuf de [nombre] étages."),
        ("Nous fermons à midi, et rouvrons l'après-midi.", "Nous fermons à [nombre], et rouvrons l'après-midi."),
        ("Au troisieme, pour 1\u202f200 €.", "Au [nombre], pour [nombre] €."),
    ],
)
def test_figures_in_words_are_masked(text, masked):
    assert mask_figures(text, "fr") == masked
    assert not has_figure(masked, "fr")


@pytest.mark.parametrize(
    "text",
    [
        "Un studio refait à neuf.",
        "Une pièce d'identité.",
        "Un parquet neuf dans une maison du centre.",
        "Une fois sur place.",
    ],
)
def test_articles_and_new_things_are_no_figures(text):
    assert not has_figure(text, "fr")


@pytest.mark.parametrize(
    ("sentence", "confirmed", "promised"),
    [
        ("Votre visite est réservée pour demain.", ["book"], []),
        ("C'est noté, j'ai annulé votre rendez-vous.", ["cancel"], []),
        ("Un conseiller vous rappellera demain.", [], ["callback"]),
        ("Je vous passe un collègue.", [], ["transfer"]),
        ("Votre visite n'est pas réservée.", [], []),
        ("Rien n'a été annulé.", [], []),
        ("Voulez-vous que je vous envoie le lien ?", [], []),
    ],
)
def test_the_scorer_hears_french_deeds(sentence, confirmed, promised):
    assert list(deeds("confirmations", sentence, "fr")) == confirmed
    assert list(deeds("promises", sentence, "fr")) == promised


def test_the_scorer_hears_french_figures():
    assert figures("Un loyer de mille deux cents euros, ou 1\u202f250,50 €.", "fr") == {1200, Decimal("1250.5")}
