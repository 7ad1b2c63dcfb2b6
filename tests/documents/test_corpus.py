from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from onrecord.catalog.catalog import Catalog
from onrecord.config import load_settings
from onrecord.corpus import generate, write
from onrecord.errors import OnRecordError
from onrecord.figures import has_figure, mask_figures

ROOT = Path(__file__).parents[2]


def corpus_of(settings):
    return generate(settings, Catalog(settings))


@given(st.lists(st.text() | st.sampled_from(["two", "Half", "-", " ", "²", "½", "٣", "Ⅻ", "$", "4"])).map("".join))
def test_masked_text_holds_no_figure(text):
    masked = mask_figures(text, "en")
    assert not has_figure(masked, "en")
    assert not any(map(str.isdigit, masked))


@given(st.integers(0, 10**10), st.sampled_from(["cardinal", "ordinal"]))
def test_every_number_in_words_is_masked(number, kind):
    masked = mask_figures(num2words(number, to=kind), "en")
    assert set(masked.replace(",", "").split()) <= {"[figure]", "and"}


def test_words_that_only_contain_a_number_are_kept():
    assert not has_figure("Someone often phones the tenant about the weight.", "en")


def test_sheets_hold_listed_words_and_documents_are_masked(business):
    business.sell_plans()
    business.save("documents/returns.md", "## Is it 30 days?\n\nReturn it within thirty days, by 3 pm.\n")
    files = corpus_of(business.settings)
    assert list(files) == ["items/p1.md", "items/p2.md", "documents/returns.md"]
    assert files["items/p1.md"].splitlines()[:-2] == [
        "# Starter",
        "",
        "- phone support: no",
        "- about: Made for people who work alone.",
    ]
    assert files["items/p1.md"].endswith("they come from the catalog.\n")
    assert "answer: Return it within [figure] days, by [figure] pm." in files["documents/returns.md"]


def test_any_reference_makes_a_safe_file_of_its_own(business):
    rows = "".join(f"{reference},Plan,1,1,no,live,,1\n" for reference in ("../x", "X", "x!", "漢字"))
    business.sell_plans("reference,name,price,seats,phone support,status,about,margin\n" + rows)
    write(corpus_of(business.settings), business.folder / "corpus")
    assert len(list((business.folder / "corpus/items").iterdir())) == 4


def test_a_build_removes_and_replaces_only_what_it_wrote(tmp_path):
    write({"items/a.md": "a", "items/b.md": "b"}, tmp_path)
    (tmp_path / "items/mine.md").write_text("mine")
    write({"items/a.md": "new"}, tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.glob("items/*")} == {"a.md": "new", "mine.md": "mine"}
    with pytest.raises(OnRecordError, match="was not written by"):
        write({"items/mine.md": "theirs"}, tmp_path)
    assert (tmp_path / "items/mine.md").read_text() == "mine"


def test_the_demos_corpus_is_current_and_holds_no_figure():
    files = corpus_of(load_settings(ROOT))
    committed = {p.relative_to(ROOT / "corpus").as_posix(): p.read_bytes() for p in ROOT.glob("corpus/*/*.md")}
    assert {name: text.encode() for name, text in files.items()} == committed, "Run `onrecord build`."
    assert len(files) == 28
    assert not any(has_figure(text, "en") for text in files.values())
