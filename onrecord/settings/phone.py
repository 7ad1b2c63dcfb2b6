"""The phone system that calls come from, and Daily. Each key names the environment variable that holds a secret."""

from onrecord.settings.section import Section


class PhoneSettings(Section):
    password_env: str = "ONRECORD_PHONE_PASSWORD"
    """What Asterisk logs in with. While it is unset, only an Asterisk on this machine can call."""
    daily_token_env: str = "DAILY_TOKEN"
    daily_api_key_env: str = "DAILY_API_KEY"
