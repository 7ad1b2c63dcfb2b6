"""French spreadsheets and documents, from `init` to the evaluation's gate."""

import os
import subprocess
import sys
import time
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from onrecord.catalog.catalog import Catalog
from onrecord.catalog.values import Amount
from onrecord.config import load_settings
from onrecord.documents.library import Library
from onrecord.scaffold.agent import Inputs, create_agent
from onrecord.scaffold.survey import Columns
from onrecord.wording.describe import Describer

CARS = """\
Réf.;Véhicule;Année;Km;Boîte;Nb de portes;Prix TTC;Garantie;Mise en circulation;Ville;Statut;Marge
V101;Peugeot 208 Allure;2019;45 200;Manuelle;5;12 490 €;oui;03/04/2019;Le Mans;Disponible;9 817 €
V102;Renault Clio Intens;2021;21\u00a0000;Automatique;5;17 990,50 €;oui;01/06/2021;Angers;Disponible;15 031 €
V103;Citroën Berlingo Feel;2017;131 500;Manuelle;3;sur demande;non;11/02/2017;Angers;Disponible;6 043 €
V104;Dacia Duster Prestige;2020;61 001;Manuelle;5;14 900 €;oui;05/09/2020;Angers;Vendu;12 077 €
V105;Fiat Panda Lounge;2018;71 000;Manuelle;3;à partir de 7 900 €;non;05/09/2018;Le Mans;Disponible;6 089 €
"""
HOMES = """\
reference,titre,code_postal,nb_pieces,surface_m2,etage,loyer,prix_fai,depot_garantie,meuble,dpe,duree
A1,Studio Foch,01000,1,"21,5",RDC,450 € CC,,offert,oui,D,45 min
A2,Les Tilleuls,49100,3 pièces,68 m²,1er étage,780 €/mois HC,,780,non,C,1h30
A3,Maison Bleue,91000,5,121,3ème,,321.000 €,nc,non,B,30 min
"""
NOTES = """\
# Garage Morel

## Reprenez-vous mon ancienne voiture\u202f?
Oui, nous reprenons votre ancienne voiture après un examen à l'atelier.

## Livrez-vous le dimanche ?
Non.

## Garantie
M. Morel le dit souvent : « La garantie couvre le moteur. » La batterie est garantie six mois.
Toutefois, cela ne vaut pas pour les taxis.

Les exclusions figurent dans le tableau ci-dessous.

La Renault Clio Intens est à 16 500 €.

Dernière mise à jour : 12/03/2026
"""


def saved(path, content, encoding="utf-8"):
    path.write_text(content, encoding=encoding)
    os.utime(path, (time.time() - 60,) * 2)  # Nothing waits for an old save to settle.
    return path


def run(command, folder):
    program = Path(sys.executable).with_name("onrecord")
    return subprocess.run([program, command, "--agent", folder], capture_output=True, text=True, check=False)


def agent(folder, sheet, spoken, encoding="utf-8", **more):
    catalog = str(saved(folder / "stock.csv", sheet, encoding))
    create_agent(Inputs(folder, "Europe/Paris", "fr", catalog=catalog, columns=Columns(speakable=spoken), **more))
    return load_settings(folder)


@pytest.fixture(scope="module")
def garage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("garage")
    spoken = "Année,Km,Boîte,Nb de portes,Prix TTC,Garantie,Mise en circulation,Ville"
    return agent(folder, CARS, spoken, "cp1252", documents=saved(folder / "notes.md", NOTES))


def test_init_understands_a_french_sheet(garage):
    assert (garage.currency, garage.models.voice) == ("EUR", "fr_FR-siwis-medium")
    assert garage.catalog.noun == ("véhicule", "véhicules")
    with closing(Catalog(garage)) as catalog:
        items = {item.reference: item.values for item in catalog.items()}
    assert list(items) == ["V101", "V102", "V103", "V105"]
    assert [values["Prix TTC"] for values in items.values()] == [
        Amount(Decimal(12490), currency="EUR"),
        Amount(Decimal("17990.5"), currency="EUR"),
        None,
        Amount(Decimal(7900), "from", currency="EUR"),
    ]
    assert (items["V102"]["Km"].value, items["V103"]["Garantie"]) == (21000, False)
    assert items["V101"]["Mise en circulation"] == date(2019, 4, 3)


def test_headers_without_accents_and_the_trade_s_short_forms_are_spoken_in_full(tmp_path):
    settings = agent(tmp_path, HOMES, HOMES.split("\n")[0].split(",", 2)[2])
    with closing(Catalog(settings)) as catalog:
        describer = Describer(settings, catalog.fields)

        def spoken(reference, column):
            return describer.field(catalog.details(reference), column, again=True)[0].speech.lower()

        assert spoken("A1", "loyer") == "le loyer est de quatre cent cinquante euros, charges comprises."
        assert spoken("A2", "loyer") == "le loyer est de sept cent quatre-vingts euros par mois, hors charges."
        assert spoken("A3", "prix_fai") == "le prix frais d'agence inclus est de trois cent vingt et un mille euros."
        assert spoken("A3", "depot_garantie") == "le dépôt de garantie n'est pas renseigné."
        assert spoken("A1", "code_postal") == "le code postal est zéro un, zéro zéro zéro."
        assert spoken("A1", "nb_pieces") == "il y a une pièce."
        assert spoken("A2", "duree") == "la durée est de une heure trente."
        assert "vingt et un virgule cinq mètres carrés" in spoken("A1", "surface_m2")
        assert [catalog.details(reference).values["etage"].value for reference in ("A1", "A2", "A3")] == [0, 1, 3]
        assert (catalog.fields["meuble"].label, catalog.fields["dpe"].ranked[0]) == ("meublé", "A")


def test_a_french_document_is_cut_into_passages_that_stand_alone(garage):
    (document,) = Library(garage).documents()
    passages = [passage.sentences for passage in document.passages]
    assert passages[:2] == [
        ("Nous reprenons votre ancienne voiture après un examen à l'atelier.",),
        ("Livrez-vous le dimanche ?", "Non."),
    ]
    assert passages[2][0].startswith("M. Morel le dit souvent : « La garantie couvre le moteur. »")
    assert passages[2][-1] == "Toutefois, cela ne vaut pas pour les taxis."
    assert [left.text for left in document.left_out] == [
        "Dernière mise à jour : 12/03/2026",
        "Les exclusions figurent dans le tableau ci-dessous.",
    ]


def test_the_audit_finds_a_price_that_a_french_document_contradicts(garage):
    audit = run("audit", garage.folder)
    assert "the catalog gives V102 Prix TTC = 17990.5" in " ".join(audit.stdout.split())
    assert "six" not in (garage.folder / "corpus/documents/notes.md").read_text(encoding="utf-8")


def test_the_audit_finds_a_figure_in_words_in_the_owner_s_template(tmp_path):
    agent(tmp_path, CARS, "Garantie")
    file, own = tmp_path / "agent.toml", 'type = "yes_no", say = "{item} a une garantie d\'un an."'
    file.write_text(file.read_text(encoding="utf-8").replace('type = "yes_no"', own), encoding="utf-8")
    audit = run("audit", tmp_path)
    assert audit.returncode == 1
    assert "catalog.fields.Garantie.say holds a figure" in " ".join(audit.stdout.split())


def test_a_new_french_agent_passes_its_starter_suite(garage):
    evaluation = run("eval", garage.folder)
    assert evaluation.returncode == 0, evaluation.stdout
