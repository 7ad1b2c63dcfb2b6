"""The room to join, and the token to join it with."""

import asyncio
import os
import re
import time
from dataclasses import dataclass, field

import aiohttp
from pipecat.transports.daily.utils import DailyRESTHelper, DailyRoomParams, DailyRoomProperties

from onrecord.errors import OnRecordError
from onrecord.settings import Settings

NEW = "new"
API = "https://api.daily.co/v1"

# In seconds.
ANSWERS_WITHIN = 15
LIFETIME = 2 * 60 * 60
"""Of a room or a token. The models may have to be fetched before the call."""


@dataclass(frozen=True)
class Room:
    url: str
    token: str | None = field(repr=False)
    invitation: str = field(repr=False)
    """The link for the caller."""


def open_room(settings: Settings, wanted: str) -> Room:
    """`wanted` is a room's address, or `new`."""
    token_env, key_env = settings.phone.daily_token_env, settings.phone.daily_api_key_env
    token, key = os.environ.get(token_env, "").strip(), os.environ.get(key_env, "").strip()
    if wanted == NEW and not key:
        raise OnRecordError(f"Creating a Daily room needs an API key. Set {key_env}, or give a room's address.")
    if wanted != NEW and not re.fullmatch(r"https://[\w.:-]+/[\w-]+/?", wanted, re.ASCII):
        raise OnRecordError(
            f"--daily takes `{NEW}` or a room's address, such as https://example.daily.co/reception. "
            f"A meeting token belongs in {token_env}."
        )
    url = wanted.rstrip("/")
    if wanted != NEW and (token or not key):
        return Room(url, token or None, url)
    try:
        return asyncio.run(_through_api(url, key))
    except (aiohttp.ClientConnectionError, TimeoutError) as error:
        cause = str(error) or "it did not answer"
        raise OnRecordError(f"Daily could not be reached: {cause}. --daily needs the internet.") from error
    except Exception as error:
        # Pipecat's helper raises nothing more specific.
        raise OnRecordError(f"Daily refused: {str(error)[:300]}. Check {key_env}.") from error


async def _through_api(url: str, key: str) -> Room:
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(ANSWERS_WITHIN), trust_env=True) as session:
        api = os.environ.get("DAILY_API_URL", API)
        daily, invitation = DailyRESTHelper(daily_api_key=key, daily_api_url=api, aiohttp_session=session), url
        if url == NEW:
            properties = DailyRoomProperties(
                exp=int(time.time()) + LIFETIME, eject_at_room_exp=True, max_participants=2, start_video_off=True
            )
            url = (await daily.create_room(DailyRoomParams(privacy="private", properties=properties))).url
            invitation = f"{url}?t={await daily.get_token(url, LIFETIME, owner=False)}"
        return Room(url, await daily.get_token(url, LIFETIME, owner=False), invitation)
