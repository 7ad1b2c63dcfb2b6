from datetime import UTC, date, datetime

import pytest

from onrecord.documents import library
from onrecord.errors import OnRecordError, SourceUnavailable

RETURNS = "## How long do I have to return an item?\n\nYou can return an item within {} days.\n"


def said(knowledge):
    return [" ".join(reading.sentences) for reading in knowledge.readings()]


def test_an_edit_and_a_deletion_take_effect_at_once(business):
    business.save("documents/returns.md", RETURNS.format(30))
    knowledge = business.knowledge()
    [old] = knowledge.retrieve("What is the time limit on returns?")
    path = business.save("documents/returns.md", RETURNS.format(14), age=0)
    with pytest.raises(SourceUnavailable):
        knowledge.read(old.passage)
    [new] = knowledge.retrieve("What is the time limit on returns?")
    assert knowledge.read(new.passage).sentences[-1] == "You can return an item within 14 days."
    path.unlink()
    assert knowledge.retrieve("What is the time limit on returns?") == ()


def test_a_file_cut_off_inside_a_figure_is_silent_until_it_is_whole(business):
    business.save("documents/fees.md", "The fee is $1500.\n")
    knowledge = business.knowledge()
    business.save("documents/fees.md", "The fee is $17", age=1)
    assert said(knowledge) == []
    business.save("documents/fees.md", "The fee is $1750.\n", age=1)
    assert said(knowledge) == ["The fee is $1750."]


@pytest.mark.parametrize("name", ["broken.pdf", "broken.docx", "broken.xlsx", "broken.md", "old.doc"])
def test_an_unreadable_document_is_logged_once_and_silences_no_other(business, caplog, name):
    business.save("documents/ice.md", "We sell ice.\n")
    business.save(f"documents/{name}", b"\x00\x01 not a document")
    knowledge = business.knowledge()
    assert said(knowledge) == said(knowledge) == ["We sell ice."]
    assert [left.document for left in knowledge.left_out()] == [name]
    assert caplog.text.count(f"Nothing is said from {name}") == 1


@pytest.mark.parametrize("in_front_matter", [True, False])
def test_a_document_is_spoken_through_its_last_day_and_no_longer(business, in_front_matter):
    business.rules = {} if in_front_matter else {"expires": date(2030, 6, 30)}
    business.save("documents/sale.md", "---\nexpires: 2030-06-30\n---\n" * in_front_matter + "Ice is on sale.\n")
    now = [datetime(2030, 6, 30, 23, tzinfo=UTC)]
    knowledge = business.knowledge(lambda: now[0])
    assert said(knowledge) == ["Ice is on sale."]
    now[0] = datetime(2030, 7, 1, tzinfo=UTC)
    assert said(knowledge) == []
    assert "expired" in knowledge.left_out()[0].reason


def test_only_documents_past_their_maximum_age_are_silent(business):
    business.rules = {"max_age_days": 2}
    business.save("documents/old.md", "We sell bait.\n", age=3 * 86_400)
    business.save("documents/new.md", "We sell ice.\n", age=86_400)
    assert said(business.knowledge()) == ["We sell ice."]


def test_drafts_and_hidden_files_are_not_spoken(business):
    business.save("documents/draft.md", "---\ndraft: true\n---\nAll is free.\n")
    for name in (".notes.md", "_old/fees.md", "~$fees.docx", "fees.md~"):
        business.save(f"documents/{name}", "All is free.\n")
    assert said(business.knowledge()) == []


def test_a_folder_that_goes_missing_is_refused_at_the_start_and_silent_later(business):
    path = business.save("documents/ice.md", "We sell ice.\n")
    knowledge = business.knowledge()
    path.parent.rename(business.folder / "moved")
    assert said(knowledge) == []
    with pytest.raises(OnRecordError, match=r"`path` under \[documents\]"):
        business.knowledge()


def test_too_many_files_are_refused(business):
    for number in range(library.MOST_FILES + 1):
        business.save(f"documents/{number}.md", "")
    with pytest.raises(OnRecordError, match="more than 2,000 files"):
        business.knowledge()


def test_a_text_past_the_limit_is_left_out(business):
    business.save("documents/huge.md", "Ice is cold. Bait is fresh.\n\n" * 600_000)
    assert "Split it" in business.knowledge().left_out()[0].reason


def test_the_title_tells_apart_documents_with_the_same_heading(business):
    business.save("documents/a.md", "# Canoes\n\n## Deposit\n\nThe deposit is $20.\n")
    business.save("documents/b.md", "# Yachts\n\n## Deposit\n\nThe deposit is $900.\n")
    knowledge = business.knowledge()
    first = knowledge.retrieve("What is the deposit on a yacht?")[0]
    assert knowledge.read(first.passage).sentences == ("Yachts.", "The deposit is $900.")
