from types import SimpleNamespace

from onrecord.phrasing.phraser import Attempt


def test_a_phrased_sentence_is_marked_and_shown_beside_its_passage(business, monkeypatch):
    phraser = SimpleNamespace(word=lambda *_: Attempt("phrased", ("We arrange no mortgages.",)))
    monkeypatch.setattr(business.agent, "phraser", phraser)
    call, _ = business.call("Do you arrange mortgages?")
    page = business.owner().get(f"/calls/{call}").text
    assert "We arrange no mortgages." in page
    assert "Reworded from · selling.md#" in page
    assert "We do not arrange mortgages or give financial advice." in page
