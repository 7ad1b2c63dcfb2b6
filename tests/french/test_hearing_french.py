from datetime import date, time
from decimal import Decimal

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from num2words import num2words

from onrecord.catalog.values import plain
from onrecord.hearing.ear import Expecting
from onrecord.hearing.utterance import fold, tongue
from onrecord.language import pack

MONDAY = date(2027, 3, 1)


def hear(agent, text, **expecting):
    return agent.ear.hear(text, MONDAY, Expecting(**expecting))


def typings(text):
    """As a recogniser writes it, with a typographer's marks, and as it is typed in haste."""
    return {text, text.replace("'", "’").replace(" ?", "\u202f?"), fold(text).replace("-", " ")}


@pytest.mark.parametrize("table", ["cues", "cue_patterns", "consent", "criteria", "questions", "items", "emergency"])
def test_french_has_every_rule_that_english_has(table):
    english, french = (pack(language, "hearing") for language in ("en", "fr"))
    assert french[table].keys() >= english[table].keys()


@example(4002)
@given(st.integers(2, 999_999) | st.integers(2, 1010))
def test_any_number_is_heard_in_words_and_in_figures(number):
    grouped = f"{number:,}"
    for text in (num2words(number, lang="fr"), *(grouped.replace(",", mark) for mark in " \u202f.")):
        assert [token.number for token in tongue("fr").tokens(f"{text} euros")] == [number, None], text


ENDS = st.integers(2, 1000) | st.integers(2, 999).map(lambda thousands: 1000 * thousands)


@given(st.lists(ENDS, min_size=2, max_size=2, unique=True).map(sorted))
def test_the_ends_of_a_range_in_words_stay_two_numbers(ends):
    low, high = (num2words(end, lang="fr") for end in ends)
    for text in typings(f"entre {low} et {high} euros"):
        assert [token.number for token in tongue("fr").tokens(text)] == [None, ends[0], None, ends[1], None], text


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("demain, ça m'arrange", (3, 2)),
        ("après-demain", (3, 3)),
        ("aujourd'hui", (3, 1)),
        ("cet après-midi", (3, 1)),
        ("jeudi", (3, 4)),
        ("lundi", (3, 8)),
        ("mardi prochain", (3, 9)),
        ("mardi en huit", (3, 9)),
        ("lundi en huit", (3, 8)),
        ("jeudi en quinze", (3, 18)),
        ("demain en huit", (3, 9)),
        ("dans huit jours", (3, 8)),
        ("dans quinze jours", (3, 15)),
        ("dans trois jours", (3, 4)),
        ("dans une semaine", (3, 8)),
        ("vendredi de la semaine prochaine", (3, 12)),
        ("la semaine prochaine, le mercredi", (3, 10)),
        ("le 1er avril", (4, 1)),
        ("le premier du mois prochain", (4, 1)),
        ("le vingt et un", (3, 21)),
        ("le neuf", (3, 9)),
        ("mardi 9 à 15h", (3, 9)),
        ("mardi 15 heures", (3, 2)),
        ("le trois février", (2028, 2, 3)),
        ("le 05/04", (4, 5)),
        ("pas mardi, mercredi", (3, 3)),
        ("vendredi plutôt que jeudi", (3, 5)),
        ("jeudi, je ne peux pas mardi", (3, 4)),
        ("mardi je peux pas, mais samedi oui", (3, 6)),
        ("mardi, non, pardon, samedi", (3, 6)),
        ("pourquoi pas jeudi ?", (3, 4)),
        ("vous n'auriez pas vendredi ?", (3, 5)),
    ],
)
def test_a_day_is_resolved(agence, text, day):
    for typed in typings(text):
        assert hear(agence, typed, asking="date").when.day == date(*(2027, *day)[-3:]), typed


@pytest.mark.parametrize("text", ["le cinquante", "le 30 février", "lundi 5 mars", "à 25h", "à 10h75"])
def test_an_impossible_day_or_time_is_not_guessed(agence, text):
    when = hear(agence, text, asking="date").when
    assert (when.impossible, when.day, when.at) == (True, None, None)


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("quinze heures trente", "15:30"),
        ("15h30", "15:30"),
        ("15 h 30", "15:30"),
        ("à 9H", "09:00"),
        ("neuf heures cinq", "09:05"),
        ("trois heures et quart", "15:15"),
        ("dix heures et demie", "10:30"),
        ("cinq heures moins le quart", "16:45"),
        ("onze heures moins dix", "10:50"),
        ("une heure et demie", "13:30"),
        ("midi", "12:00"),
        ("midi et demi", "12:30"),
        ("midi moins vingt", "11:40"),
        ("huit heures du soir", "20:00"),
        ("7 heures du matin", "07:00"),
        ("deux heures de l'après-midi", "14:00"),
        ("pas 14h, plutôt 16h", "16:00"),
        ("seize", "16:00"),
    ],
)
def test_a_time_is_resolved(agence, text, at):
    for typed in typings(text):
        assert hear(agence, typed, asking="time").when.at == time.fromisoformat(at), typed


@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("l'après-midi", ("13:00", "18:59")),
        ("entre midi et deux", ("12:00", "14:00")),
        ("entre 14h et 16h30", ("14:00", "16:30")),
        ("entre dix et douze heures", ("10:00", "12:00")),
        ("entre neuf et onze heures", ("09:00", "11:00")),
        ("pas avant 17h", ("17:00", "23:59")),
        ("avant onze heures", ("00:00", "11:00")),
    ],
)
def test_a_part_of_the_day(agence, text, window):
    when = hear(agence, text, asking="time").when
    assert (when.at, tuple(f"{edge:%H:%M}" for edge in when.window)) == (None, window)


@pytest.mark.parametrize("text", ["un instant", "un peu plus tard", "dans deux heures", "bonne soirée"])
def test_what_only_resembles_a_time(agence, text):
    assert not hear(agence, text, asking="time").when


@pytest.mark.parametrize(
    ("text", "criteria"),
    [
        ("un T2", {("pieces", "=", 2)}),
        ("un F 3", {("pieces", "=", 3)}),
        ("un trois-pièces", {("pieces", "=", 3)}),
        ("un T1 bis", {("pieces", "=", 1)}),
        ("un T2 ou un T3", {("pieces", ">=", 2), ("pieces", "<=", 3)}),
        ("un T2 800 euros", {("pieces", "=", 2), ("loyer", "<=", 800)}),
        ("un T4 avec trois chambres", {("pieces", "=", 4), ("chambres", "=", 3)}),
        ("avec une chambre", {("chambres", "=", 1)}),
        ("une ou deux chambres", {("chambres", ">=", 1), ("chambres", "<=", 2)}),
        ("trois chambres minimum", {("chambres", ">=", 3)}),
        ("deux chambres, non, trois chambres", {("chambres", "=", 3)}),
        ("moins de mille deux cents euros par mois", {("loyer", "<", 1200)}),
        ("pas plus de 1 200 €", {("loyer", "<=", 1200)}),
        ("je ne veux pas dépasser mille deux", {("loyer", "<=", 1200)}),
        ("900 euros hors charges", {("loyer", "<=", 900)}),
        ("900 euros, charges comprises", {("loyer_cc", "<=", 900)}),
        ("un loyer de 900 € CC", {("loyer_cc", "<=", 900)}),
        ("moins de 50 euros de charges", {("charges", "<", 50)}),
        ("un budget de 250 000", {("prix", "<=", 250000)}),
        ("jusqu'à 300k", {("prix", "<=", 300000)}),
        ("entre deux et trois cent mille euros", {("prix", ">=", 200000), ("prix", "<=", 300000)}),
        ("entre deux cent mille et trois cent mille euros", {("prix", ">=", 200000), ("prix", "<=", 300000)}),
        ("entre huit cents et mille euros", {("loyer", ">=", 800), ("loyer", "<=", 1000)}),
        ("entre soixante et quatre-vingts mètres carrés", {("surface", ">=", 60), ("surface", "<=", 80)}),
        ("au moins soixante mètres carrés", {("surface", ">=", 60)}),
        ("un séjour de plus de 25 m²", {("surface_sejour", ">", 25)}),
        ("au rez-de-chaussée", {("etage", "=", 0)}),
        ("pas au rez-de-chaussée", {("etage", "!=", 0)}),
        ("au troisième", {("etage", "=", 3)}),
        ("à un étage élevé", set()),
        ("d'après 2000", {("annee_construction", ">", 2000)}),
        ("un appartement neuf", {("type", "in", ("appartement",))}),
        ("une maison meublée", {("type", "in", ("maison",)), ("meuble", "=", True)}),
        ("non meublé", {("meuble", "=", False)}),
        ("sans jardin mais avec ascenseur", {("jardin", "=", False), ("ascenseur", "=", True)}),
        ("je ne veux pas de jardin ni de cave", {("jardin", "=", False), ("cave", "=", False)}),
        ("vous n'avez pas un studio ?", {("type", "in", ("studio",))}),
        ("pas loin du centre", {("quartier", "in", ("Centre",))}),
        ("partout sauf à Montreval", {("ville", "not_in", ("Montreval",))}),
        ("à Montreval ou à St-Aubry", {("ville", "in", ("Montreval", "Saint-Aubry"))}),
        ("à Port l'Anvec", {("ville", "in", ("Port-Lanvec",))}),
        ("un DPE B ou mieux", {("dpe", "in", ("A", "B"))}),
        ("le DPE, c'est important", set()),
        ("libre avant le 1er avril", {("disponible_le", "<", "2027-04-01")}),
        ("j'ai deux enfants", set()),
    ],
)
def test_criteria(agence, text, criteria):
    for typed in typings(text):
        heard = hear(agence, typed).wishes.criteria
        found = {(c.column, c.test, c.value if isinstance(c.value, tuple) else plain(c.value)) for c in heard}
        assert found == criteria, typed


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("C'est combien ?", ("loyer",)),
        ("Combien y a-t-il de chambres ?", ("chambres",)),
        ("Des chambres, il y en a combien ?", ("chambres",)),
        ("La caution, c'est combien ?", ("depot_de_garantie",)),
        ("C'est combien, les charges ?", ("charges",)),
        ("A-t-il un ascenseur ?", ("ascenseur",)),
        ("C'est où ?", ("adresse",)),
        ("Le parking, c'est combien ?", ()),
        ("Vous pouvez faire un geste sur le loyer ?", ()),
        ("Quel est le prix de l'assurance ?", ()),
        ("Et la facture de chauffage ?", ()),
        ("Quand rendez-vous la caution ?", ()),
    ],
)
def test_the_fields_asked_for(agence, text, columns):
    for typed in typings(text):
        assert hear(agence, typed).asked.columns == columns, typed


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("des Tilleuls", "AB101"),
        ("de l'Orangerie", "AB203"),
        ("du Mas des Oliviers", "AB210"),
        ("du 14 rue Pasteur", "AB101"),
        ("de la référence A B cent un", "AB101"),
        ("de la résidence Jean-Moulin", "AB108"),
        ("du Belvedaire", "AB104"),
    ],
)
def test_an_item_is_known_by_name_reference_address_or_sound(agence, text, reference):
    assert hear(agence, f"Parlez-moi {text}").items == ((reference,),)


@pytest.mark.parametrize("text", ["Allume la lumière.", "C'est pour la facture."])
def test_a_common_word_is_no_name(agence, text):
    assert hear(agence, text).items == ()


@pytest.mark.parametrize("text", ["de la Maison Bartavelle", "de la référence AB199", "du 9 rue des Blaireaux"])
def test_a_name_that_only_resembles_one_is_a_stranger(agence, text):
    heard = hear(agence, f"Quel est le loyer {text} ?")
    assert (heard.items, heard.stranger, heard.wishes.criteria) == ((), True, ())


@given(st.lists(st.integers(0, 99), min_size=4, max_size=4), st.sampled_from([" ", ".", "-", ", ", ". ", ""]))
def test_a_phone_number_in_pairs(agence, pairs, mark):
    figures = ["06", *(f"{pair:02}" for pair in pairs)]
    words = ["zéro " * (pair < 10) + num2words(pair, lang="fr") for pair in (6, *pairs)]
    for text in (mark.join(figures), ", ".join(words)):
        assert "".join(hear(agence, f"C'est le {text}.", asking="phone", digits=True).digits) == "".join(figures), text


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("C'est madame Durand.", "Durand"),
        ("Oui, alors, M. Le Gall.", "Le Gall"),
        ("Jean-Pierre N'Diaye", "Jean Pierre N'Diaye"),
        ("Au nom de Mercier, s'il vous plaît.", "Mercier"),
        ("Anne Petit", "Anne Petit"),
        ("Éloïse de la Tour", "Éloïse De La Tour"),
        ("Martin, avec un T.", "Martin"),
        ("Paul Dupont, D-U-P-O-N-D.", "Paul Dupond"),
        ("Alard, ça s'écrit A, deux L, A, R, D comme Denise.", "Allard"),
        ("Je m'appelle Simon, y a-t-il un parking ?", "Simon"),
        ("Je ne sais pas.", None),
        ("Pourquoi vous voulez savoir ?", None),
        ("Un instant.", None),
    ],
)
def test_a_name(agence, text, name):
    assert hear(agence, text, asking="name").name == name


@pytest.mark.parametrize(
    ("text", "amount"), [("49,95 €", "49.95"), ("dix-neuf euros cinquante", "19.5"), ("un euro", "1")]
)
def test_money_keeps_its_cents(agence, text, amount):
    assert hear(agence, text).amounts == (Decimal(amount),)


@pytest.mark.parametrize(
    ("text", "danger"),
    [
        ("Ça pue le gaz chez moi.", True),
        ("Y a le feu dans l'immeuble !", True),
        ("Ma fille n'arrive plus à respirer.", True),
        ("Mon mari a fait un malaise.", True),
        ("L'alarme incendie du couloir sonne.", True),
        ("C'est chauffé au gaz ?", False),
        ("L'assurance couvre l'incendie ?", False),
        ("Il y a un détecteur de monoxyde ?", False),
        ("Je tourne au feu rouge ?", False),
        ("Il n'y a pas le feu, prenez votre temps.", False),
        ("On peut fumer ?", False),
    ],
)
def test_a_danger_is_told_from_its_words(agence, text, danger):
    for typed in typings(text):
        assert bool(agence.alarms.hear(agence.ear.utterance(typed))) == danger, typed
