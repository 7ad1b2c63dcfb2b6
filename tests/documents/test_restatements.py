import pytest


def knowledge_of(business, text):
    business.sell_plans()
    business.save("documents/plans.md", text + "\n")
    return business.knowledge()


def said(knowledge):
    return [" ".join(reading.sentences) for reading in knowledge.readings()]


@pytest.mark.parametrize(
    ("text", "contradicted"),
    [
        ("Starter costs $20 a month.", []),
        ("Starter costs $18 a month.", ["price"]),
        ("Starter is a bargain at eighteen dollars.", ["price"]),
        ("Team Plus has twelve seats for $45.00.", ["seats"]),
        ("Starter comes with phone support.", ["phone support"]),
        ("Starter has no phone support.", []),
        ("# Plans\n\n## Team Plus\n\nIt costs $40 a month.", ["price"]),
        ("## How much is Starter?\n\n$19 a month.", ["price"]),
        ("| Plan | Price | Seats |\n|-|-|-|\n| Starter | $20 | 4 |", ["seats"]),
        ("| | Starter | Team Plus |\n|-|-|-|\n| Price | $20 | $44 |", ["price"]),
    ],
)
def test_a_restated_field_is_never_spoken_and_is_checked(business, text, contradicted):
    knowledge = knowledge_of(business, text)
    assert said(knowledge) == []
    assert all("restates the catalog" in left.reason for left in knowledge.left_out())
    assert [found.column for found in knowledge.contradictions()] == contradicted


@pytest.mark.parametrize(
    "text",
    [
        "Team Plus has a setup fee of $99.",
        "Starter can be cancelled within 14 days.",
        "Starter suits beginners. A printed manual costs $8.",
    ],
)
def test_other_facts_about_an_item_are_spoken(business, text):
    assert said(knowledge_of(business, text)) == [text]


def test_a_restatement_locates_the_live_field(business):
    knowledge = knowledge_of(business, "We were founded by sailors.\n\nStarter costs $18 a month.")
    first = knowledge.retrieve("How much does Starter cost?", item="P1")[0]
    assert (first.item, first.column) == ("P1", "price")


def test_nothing_is_said_about_an_item_that_the_row_rule_hides(business):
    knowledge = knowledge_of(business, "Legacy Gold costs $15. It is popular.\n\nStarter suits beginners.")
    assert said(knowledge) == ["Starter suits beginners."]
    business.save("plans.csv", (business.folder / "plans.csv").read_text().replace("no,live", "no,retired"), age=5)
    assert said(knowledge) == []


def test_figures_wait_for_a_catalog_that_could_not_be_read(business):
    business.sell_plans()
    business.save("plans.csv", (business.folder / "plans.csv").read_text().splitlines()[0] + "\n")
    business.save("documents/plans.md", "Starter costs $18.\n\nWe were founded by sailors.\n")
    assert said(business.knowledge()) == ["We were founded by sailors."]


def test_the_prose_of_the_item_in_focus_is_found_and_no_other_items(business):
    knowledge = knowledge_of(business, "We were founded by sailors.")
    first = knowledge.retrieve("Does Team Plus have shared folders?", item="P2")[0]
    assert (first.item, first.column) == ("P2", "about")
    assert first.probability >= business.settings.floor.answer
    for item in ("P1", "P3", "P9", None):
        assert all(hit.probability < 0.3 for hit in knowledge.retrieve("Are there shared folders?", item=item))


def test_naming_an_item_does_not_hide_the_general_answer(business):
    knowledge = knowledge_of(business, "## Is there a free trial?\n\nEvery plan has a free trial of 14 days.")
    first = knowledge.retrieve("Does Starter have a free trial?", item="P1")[0]
    assert first.topic == "Is there a free trial?"
    assert first.probability >= business.settings.floor.answer
