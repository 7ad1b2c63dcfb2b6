import pytest

from models.cache import prepared


def test_an_interrupted_build_is_redone_and_a_finished_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("ONRECORD_CACHE", str(tmp_path))

    def interrupted(folder):
        (folder / "half").write_text("")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        prepared("maker/model", interrupted)
    folder = prepared("maker/model", lambda folder: (folder / "whole").write_text(""))
    assert [path.name for path in folder.iterdir()] == ["whole"]
    assert prepared("maker/model", interrupted) == folder
