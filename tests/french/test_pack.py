"""Every language's pack keeps in step with the English one."""

import re
from string import Formatter

import pytest

from onrecord.language import PACKS, languages, pack
from onrecord.wording import placeholders

OTHERS = [language for language in languages() if language != "en"]
# No French model can check a phrased answer, and the mode is refused without this file.
OPTIONAL = {"phrasing"}
SAME_KEYS = ["audit", "console", "documents", "figures", "page", "phrases", "routes", "starter"]
TEMPLATES = ["console", "page", "phrases", "routes", "starter"]


def leaves(table, path=""):
    for key, value in table.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{path}{key}.")
        else:
            yield path + key, value


def texts(value):
    return [value] if isinstance(value, str) else [text for member in value for text in texts(member)]


def files(language):
    return {path.stem for path in (PACKS / language).glob("*.toml")}


@pytest.mark.parametrize("language", OTHERS)
def test_a_pack_has_every_file(language):
    assert files(language) - OPTIONAL == files("en") - OPTIONAL


@pytest.mark.parametrize("name", SAME_KEYS)
@pytest.mark.parametrize("language", OTHERS)
def test_a_file_has_the_same_keys(language, name):
    assert dict(leaves(pack(language, name))).keys() == dict(leaves(pack("en", name))).keys()


@pytest.mark.parametrize("name", ["cells", "claims", "columns", "floor", "grammar", "retrieval", "speech"])
@pytest.mark.parametrize("language", OTHERS)
def test_a_file_of_the_language_s_own_words_has_every_section(language, name):
    assert pack(language, name).keys() >= pack("en", name).keys() - OPTIONAL - {"phrased"}


@pytest.mark.parametrize("language", OTHERS)
def test_the_scorer_knows_the_same_deeds(language):
    for kind in ("confirmations", "promises"):
        assert pack(language, "claims")[kind].keys() == pack("en", "claims")[kind].keys()


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("language", OTHERS)
def test_a_template_has_the_same_placeholders(language, name):
    def used(language):
        return {key: set().union(*map(placeholders, texts(value))) for key, value in leaves(pack(language, name))}

    assert used(language) == used("en")


@pytest.mark.parametrize("language", languages())
def test_a_phrase_asks_only_for_forms_that_the_grammar_has(language):
    templates = [text for _, value in leaves(pack(language, "phrases")) for text in texts(value)]
    templates += [
        entry.get(key, "") for entry in pack(language, "concepts")["fields"] for key in ("say", "say_no", "brief")
    ]
    forms = {form for template in templates for _, _, form, _ in Formatter().parse(template) if form}
    assert {form for form in forms if "/" not in form} <= pack(language, "grammar")["rules"].keys()


@pytest.mark.parametrize("language", OTHERS)
def test_no_phrase_is_left_in_english(language):
    english = pack("en", "phrases")["phrases"]
    left = [key for key, text in pack(language, "phrases")["phrases"].items() if text == english[key]]
    assert [key for key in left if re.search(r"\w", re.sub(r"\{.*?\}", "", english[key]))] == []
