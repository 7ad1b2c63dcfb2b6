"""One HTTP request, within a deadline."""

import asyncio
import ssl

import httpx

from onrecord.routes.carrier import unreachable

LARGEST_ANSWER = 65_536


def exchange(request: httpx.Request, seconds: float) -> tuple[int, str]:
    """The answer's status and the start of its body."""
    try:
        return asyncio.run(_exchange(request, seconds))
    except (httpx.TransportError, OSError) as error:
        raise unreachable(error) from None


async def _exchange(request: httpx.Request, seconds: float) -> tuple[int, str]:
    # A client would log the address, which may hold a number and a token. A bare transport also follows no redirect.
    request.headers.update({"Accept-Encoding": "identity", "User-Agent": "OnRecord"})
    async with asyncio.timeout(seconds), httpx.AsyncHTTPTransport(verify=ssl.create_default_context()) as transport:
        response, body = await transport.handle_async_request(request), b""
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > LARGEST_ANSWER:
                break
        return response.status_code, body.decode(errors="replace")
