"""Outbound HTTP that honours HTTPS_PROXY, NO_PROXY and SSL_CERT_FILE."""

import ssl
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp


def open_session(timeout_seconds: float) -> aiohttp.ClientSession:
    """Pass `proxy=proxy_for(url)` with each request."""
    connector = aiohttp.TCPConnector(ssl=ssl.create_default_context())  # reads SSL_CERT_FILE
    return aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(timeout_seconds))


def proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    proxy = getproxies().get("https" if parts.scheme in ("https", "wss") else "http")
    if not proxy or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def describe(error: Exception) -> str:
    """Without the address, which can hold a proxy's password or a socket's ticket."""
    if isinstance(error, aiohttp.ClientResponseError):
        return f"{type(error).__name__} {error.status} {error.message}"
    if isinstance(error, aiohttp.ClientConnectorError):
        return str(error)
    return type(error).__name__
