"""A loopback relay in front of a test's own server, so that the server can be cut off and brought back at once."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit


class Gate:
    def __init__(self, url):
        self._behind = urlsplit(url).port
        self._original = url
        self._writers = set()
        self._is_open = True

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.url = self._original.replace(f":{self._behind}", f":{self._server.sockets[0].getsockname()[1]}")
        return self

    async def __aexit__(self, *_):
        self.shut()
        self._server.close()

    def shut(self):
        self._is_open = False
        while self._writers:
            self._writers.pop().transport.abort()

    def open(self):
        self._is_open = True

    async def _relay(self, reader, writer):
        if not self._is_open:
            return writer.transport.abort()
        back_reader, back_writer = await asyncio.open_connection("127.0.0.1", self._behind)
        self._writers |= {writer, back_writer}
        with suppress(asyncio.CancelledError):
            return await asyncio.gather(_copy(reader, back_writer), _copy(back_reader, writer))


async def _copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
    writer.close()
