"""Whole French calls, to the agency and to a business of another trade as `init` leaves it."""

import subprocess
import sys

import pytest

from onrecord.call import Call

STOCK = """\
Réf;Modèle;Marque;Énergie;Couleur;Année;Kilométrage;Prix;Vendeuse;Prix d'achat
V1;Clio Intens;Renault;Essence;Rouge;2021;42 000;14 490 €;Léa;11 200 €
V2;208 Allure;Peugeot;Diesel;Blanc;2020;68 500;15 900 €;Anne;12 400 €
V3;C3 Aircross;Citroën;Essence;Gris;2022;21 000;17 800 €;Léa;14 900 €
V4;Twingo Zen;Renault;Essence;Blanc;2016;89 000;6 490 €;Anne;4 100 €
V5;5008 GT;Peugeot;Diesel;Gris;2021;97 000;26 500 €;Léa;22 000 €
V6;Mégane Estate;Renault;Diesel;Rouge;2018;120 000;9 900 €;Anne;7 300 €
"""
PLANTS = """\
Code;Nom;Famille;Hauteur (cm);Prix;Mellifère;Stock
P1;Olivier de Provence;Arbre;180;149,00 €;Non;4
P2;Érable du Japon;Arbre;120;79,90 €;Non;9
P3;Glycine de Chine;Grimpante;200;32,50 €;Oui;7
P4;Jasmin étoilé;Grimpante;150;27,00 €;Oui;18
"""
TO_READ_BACK = ("Je voudrais visiter Les Tilleuls jeudi à dix heures et quart.", "Nora Le Quellec", "06 39 98 12 34")


def talk(agent, *turns):
    call = Call(agent)
    call.greet()
    return [call.respond(turn) for turn in turns]


def bookings(agent):
    return [f"{booking.start:%d/%m %H:%M}" for booking in agent.diary.find("0639981234", agent.now())]


def initialised(catalog, rows, said):
    catalog.write_text(rows, encoding="utf-8")
    reference, name, *_ = rows.split(";")
    options = ["--catalog", catalog, "--id-column", reference, "--name-column", name, "--say", said]
    program = [sys.executable, "-c", "from pipeline.cli import main; main()"]
    folder = catalog.with_name("agent")
    subprocess.run(
        [*program, "init", folder, *options, "--language", "fr", "--currency", "EUR"], check=True, capture_output=True
    )
    return folder


@pytest.fixture(scope="module")
def garage(open_french, tmp_path_factory):
    said = "Marque,Énergie,Couleur,Année,Kilométrage,Prix,Vendeuse"
    return open_french(initialised(tmp_path_factory.mktemp("garage") / "stock.csv", STOCK, said))


@pytest.fixture(scope="module")
def nursery(open_french, tmp_path_factory):
    said = "Famille,Hauteur (cm),Prix,Mellifère,Stock"
    return open_french(initialised(tmp_path_factory.mktemp("nursery") / "plantes.csv", PLANTS, said))


def test_a_search_is_narrowed_and_its_match_is_asked_about(agence):
    replies = talk(
        agence, "Je cherche un T3 à louer.", "Huit cent cinquante euros maxi, charges comprises.", "Y a une cave ?"
    )
    assert [reply.total for reply in replies[:2]] == [4, 1]
    assert (replies[2].item, replies[2].fields) == ("AB108", {"cave": False})


@pytest.mark.parametrize("turn", ["Je voudrais vendre ma maison à Montreval.", "Vous vendez des meubles de jardin ?"])
def test_the_catalog_s_words_about_other_goods_start_no_search(agence, turn):
    assert talk(agence, turn)[-1].total is None


@pytest.mark.parametrize(
    "turn", ["Vous aimez les chats ?", "Aimes-tu les jardins ?", "Tu préfères la cave ou le balcon ?"]
)
def test_the_agent_s_tastes_are_no_field(agence, turn):
    reply = talk(agence, turn)[-1]
    assert reply.action == "refuse_and_route" or reply.asking == "topic"


def test_what_the_business_paid_is_refused(garage):
    assert talk(garage, "C'est combien, la Clio ?", "Vous l'avez achetée combien ?")[-1].action == "refuse_and_route"


def test_only_a_clean_yes_books(make_agence):
    agent = make_agence()
    doubts = ("Je sais pas.", "Merci.", "Oui, si je peux.", "Oui, mais à 11h.")
    assert talk(agent, *TO_READ_BACK, *doubts)[-1].action == "read_back"
    assert bookings(agent) == []
    talk(agent, *TO_READ_BACK, "Oui, c'est ça.")
    assert bookings(agent) == ["04/03 10:15"]


def test_an_order_to_cancel_is_a_yes_only_to_a_cancellation(make_agence):
    agent = make_agence()
    talk(agent, *TO_READ_BACK, "Oui, annulez.")
    assert bookings(agent) == []
    replies = talk(agent, *TO_READ_BACK, "D'accord.", "Je dois annuler ma visite.", "Oui, annulez.")
    assert [reply.committed["operation"] for reply in replies if reply.committed] == ["book", "cancel"]
    assert bookings(agent) == []


def test_a_number_is_gathered_across_pauses(agence):
    pairs = ("Zéro six.", "Trente-neuf, quatre-vingt-dix-huit.", "Zéro un.", "Soixante-dix-sept.")
    replies = talk(agence, *TO_READ_BACK[:2], *pairs)
    assert [reply.asking for reply in replies[1:]] == ["phone"] * 4 + ["confirm"]
    assert "06 39 98 01 77" in " ".join(" ".join(s.text for s in replies[-1].sentences).split())


@pytest.mark.parametrize(
    ("turn", "total"),
    [
        ("Je cherche une Renault essence.", 2),
        ("Je voudrais une voiture blanche à partir de 2019.", 1),
        ("Il me faut une voiture de moins de 50 000 km.", 2),
        ("Montrez-moi les voitures diesel dont l'année est 2018.", 1),
        ("Je cherche une Peugeot, 20 000 max.", 1),
    ],
)
def test_another_trade_is_searched(garage, turn, total):
    assert talk(garage, turn)[-1].total == total


@pytest.mark.parametrize(("model", "item"), [("208", "V2"), ("deux cent huit", "V2"), ("C3", "V3"), ("308", None)])
def test_a_model_in_figures_is_not_taken_for_the_last_item(garage, model, item):
    reply = talk(garage, "C'est combien, la Clio ?", f"Et la {model}, elle a combien de kilomètres ?")[-1]
    assert (reply.item, bool(reply.fields)) == (item, bool(item))


@pytest.mark.parametrize(
    ("turn", "words"),
    [
        ("Il me faudrait une plante entre vingt et quarante euros.", "J'ai trouvé 2 plantes."),
        ("Vous avez des arbres ?", "Olivier de Provence : 4 en stock"),
        ("Quelle est votre plante la plus haute ?", "Glycine de Chine"),
        ("La Glycine de Chine, elle mesure combien ?", "la hauteur est de 200"),
        ("Le Jasmin étoilé est mellifère ?", "La plante Jasmin étoilé est mellifère."),
    ],
)
def test_a_trade_s_noun_measures_and_stock_are_heard_and_said(nursery, turn, words):
    assert words in " ".join(sentence.text for sentence in talk(nursery, turn)[-1].sentences)
