import re
from pathlib import Path

import pytest

from onrecord.config import parse_settings
from onrecord.errors import OnRecordError

HEAD = 'name = "Test Homes"\ntimezone = "Europe/London"\nschedule.hours = "Mo-Fr 09:00-17:00"\n'
SMS = '[notify.sms]\nurl = "https://example.com/sms"\n'
MAIL = '[notify.mail]\nhost = "smtp.example.com"\nsender = "a@example.com"\n'
HOOK = '[notify.webhook]\nsecret_env = "SECRET"\n'
MISTAKES = [
    ('[routes.a]\ntype = "sms"', "routes.a.type must be"),
    ('[routes.a]\ntype = "transfer"', "routes.a.to must be an extension"),
    ('[routes.a]\ntype = "transfer"\nto = "201,1)"', "routes.a.to must be an extension"),
    ('[routes.a]\nto = "201"', 'routes.a.to suits only type = "transfer"'),
    ('[routes.a]\nhours = "weekdays"', "routes.a.hours has 'weekdays'"),
    ('[routes.a]\nhours = ""', "routes.a.hours is empty"),
    ("[routes.emergency]", "that name is kept"),
    ('[routes.a]\ntype = "text"\nlink = "https://example.com"', "Add [notify.sms]"),
    (SMS + '[routes.a]\ntype = "text"\nlink = "example.com"', "routes.a.link must be"),
    (SMS + '[routes.a]\ntype = "text"\nlink = "https://a.b"\nitem_link = "https://a.b/{name}"', "item_link must be"),
    (SMS + 'fields = { to = "{to}" }', "the number and the message"),
    (SMS + 'fields = { to = "{to}", text = "{text.__class__}" }', "fields.text has a brace"),
    (SMS + 'headers = { X-Text = "{text}" }', "cannot hold {text}"),
    (SMS + 'headers = { X-Key = "{token}" }', "token_env is missing"),
    (SMS + 'countries = ["UK"]', "'UK' is not a country code"),
    (SMS + 'token_env = "sk-live-123"', "the name of an environment variable"),
    (HOOK + 'url = "http://example.com/hook"', "is not encrypted"),
    (HOOK + 'url = "https://me:sk-live-123@example.com/hook"', "holds a user or a password"),
    (HOOK + 'url = "https://example.com:port/hook"', "must be a web address"),
    (HOOK + 'url = "https://example.com"\nevents = ["bookings"]', "Did you mean 'booking'?"),
    (MAIL + 'to = ["a@example.com, b@example.com"]', "is not one mail address"),
    (MAIL + 'to = ["a@example.com"]\nuser = "a"', "go together"),
    (MAIL + 'to = ["a@example.com"]\nuser = "a"\npassword_env = "P"\nsecurity = "none"', "password unencrypted"),
    (MAIL.replace(".com", ".com:587", 1) + 'to = ["a@example.com"]', "The port has its own key"),
]


@pytest.mark.parametrize(("settings", "message"), MISTAKES)
def test_a_mistake_is_named_with_its_remedy_and_without_any_secret(tmp_path, settings, message):
    with pytest.raises(OnRecordError, match=re.escape(message)) as caught:
        parse_settings(HEAD + settings, tmp_path)
    assert "sk-live" not in str(caught.value)


def test_the_manuals_examples_load(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "routes.md").read_text()
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    for example in examples:
        settings = parse_settings(HEAD + example + ("" if "[notify.sms]" in example else SMS), tmp_path)
        assert settings.routes or "[routes" not in example
    assert len(examples) > 3
