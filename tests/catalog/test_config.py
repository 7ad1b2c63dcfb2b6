import re
from pathlib import Path

import pytest

from onrecord.config import demo_folder, load_settings
from onrecord.errors import OnRecordError
from onrecord.settings import Settings

TOP = 'name = "Test"\n'
CATALOG = TOP + '[catalog]\nsource = "x.csv"\nid_column = "ref"\nname_column = "name"\n'
FIELDS = CATALOG + '[catalog.fields]\nrent = { type = "money" }\n'
ORDER = TOP + '[transactions.stop]\nexamples = ["stop it"]\ndone = "Done."\n'


@pytest.mark.parametrize(
    ("content", "fragments"),
    [
        ("name = Test", ["name:", "line 1", '"text"']),
        ("name = “Test”", ["name:", "straight"]),
        (TOP + 'data = "C:\\my data"', ["data:", "forward slashes"]),
        (TOP + TOP, ["name:", "only once"]),
        ("", ["name is missing"]),
        (TOP + 'curency = "EUR"', ["curency is not a setting", "Did you mean 'currency'"]),
        (CATALOG + 'timezone = "UTC"', ["catalog.timezone", "at the top"]),
        (FIELDS + 'fee = { type = "money", synonym = ["x"] }', ["catalog.fields.fee.synonym", "'synonyms'"]),
        (FIELDS + 'fee = { type = "mony" }', ["catalog.fields.fee.type", "Did you mean 'money'"]),
        (FIELDS + 'fee = "money"', ["catalog.fields.fee must be a table"]),
        (CATALOG + 'synonyms = "home"', ["catalog.synonyms must be a list"]),
        (CATALOG + 'noun = ["home"]', ["catalog.noun", "plural"]),
        (TOP + 'timezone = "Paris"', ["timezone", "'Europe/Paris'"]),
        (TOP + 'timezone = "../x"', ["timezone", "not a time zone"]),
        (TOP + 'currency = "eur"', ["currency", "'EUR'"]),
        (TOP + 'language = "xx"', ["language", "en"]),
        (TOP + "[floor]\nanswer = 0.02", ["floor.check_back", "0.02"]),
        (TOP + "[floor]\nanswer = 2", ["floor.answer", "less than or equal to 1"]),
        (TOP + '[schedule]\nhours = "always"', ["schedule.hours", "Mo-Fr"]),
        (TOP + '[schedule]\nhours = "24/7"\nclosed = ["soon"]', ["schedule.closed", "2030-01-01"]),
        (TOP + "[appointments.visit]", ["appointments.visit", "[schedule]", "item = false"]),
        (TOP + "[[emergencies]]\nwhen = []", ["emergencies[1].say is missing"]),
        (CATALOG + 'price = ["rnt"]\nfields.rent.type = "money"', ["catalog.price", "'rent'"]),
        (FIELDS + 'x = { type = "text", per = "week" }', ["catalog.fields.x.per", "Remove"]),
        (FIELDS + 'x = { type = "text", say = "{itme}: {value}" }', ["catalog.fields.x.say", "'item'"]),
        (FIELDS + 'x = { type = "text", say = "{value.real}" }', ["catalog.fields.x.say", "plain name"]),
        (FIELDS + 'x = { type = "money", say = "It is 900." }', ["catalog.fields.x.say", "{value}"]),
        (FIELDS + 'x = { type = "money", formula = "rent + margin" }', ["catalog.fields.x.formula", "'margin'"]),
        (FIELDS + 'x = { type = "money", formula = "rent ** 99" }', ["catalog.fields.x.formula", "+ - * /"]),
        (FIELDS + 'x = { type = "money", formula = "rent.real" }', ["catalog.fields.x.formula", "+ - * /"]),
        (FIELDS + 'x = { type = "money", formula = "y" }\ny = { type = "money", formula = "x" }', ["circle"]),
        (ORDER + 'tier = "free"', ["transactions.stop", "url =", "python ="]),
        (ORDER + 'url = "example.com"\nread_back = "Stop {order}?"', ["stop.url", "stop.read_back", "{order}"]),
    ],
)
def test_a_mistake_names_its_key_and_its_fix(tmp_path, content, fragments):
    (tmp_path / "agent.toml").write_text(content)
    with pytest.raises(OnRecordError) as caught:
        load_settings(tmp_path)
    assert [fragment for fragment in ["agent.toml", *fragments] if fragment not in str(caught.value)] == []


def test_a_syntax_error_does_not_repeat_a_password(tmp_path):
    (tmp_path / "agent.toml").write_text(TOP + "[catalog]\nsource = postgresql://me:s3cret@localhost/db")
    with pytest.raises(OnRecordError, match="source") as caught:
        load_settings(tmp_path)
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_notepad_may_save_it(tmp_path, encoding):
    (tmp_path / "agent.toml").write_bytes('name = "Café"\r\n'.encode(encoding))
    assert load_settings(tmp_path).name == "Café"


def test_the_default_is_the_current_folder_else_the_demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_settings(None).folder == demo_folder()
    with pytest.raises(OnRecordError, match="onrecord init"):
        load_settings(Path())
    (tmp_path / "agent.toml").write_text(TOP + '[models]\nembedder = "mine"\nreranker = "someone/model"')
    (tmp_path / "mine").mkdir()
    models = load_settings(None).models
    assert (models.embedder, models.reranker) == (str(tmp_path / "mine"), "someone/model")


def test_the_manual_explains_every_key():
    manual = "\n".join(page.read_text() for page in (demo_folder() / "docs").glob("*.md"))
    words = set(re.findall(r"\w+", " ".join(re.findall("`[^`\n]+`", manual))))
    schema = Settings.model_json_schema()
    keys = {key for section in (schema, *schema["$defs"].values()) for key in section.get("properties", ())}
    assert len(keys) > 60
    assert keys - words <= {"folder"}
