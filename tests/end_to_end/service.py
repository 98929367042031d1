"""The installed `footnote` command, run as a person would run it."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import aiohttp

from tests.servers import free_port

FOOTNOTE = Path(sys.executable).with_name("footnote")
API_TOKEN = "end-to-end-token-0123456789"


class Service:
    def __init__(self, home, **settings):
        self.home, self.log = home, home / "serve.log"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("FOOTNOTE_", "SLACK_"))}
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        own = {"PORT": str(port), "FOOTNOTE_API_TOKEN": API_TOKEN, "no_proxy": "127.0.0.1"}
        self.environment = inherited | own | settings
        self.process = None

    async def start(self, *arguments):
        with self.log.open("a") as log:
            self.process = await self._spawn("serve", *arguments, stdout=log, stderr=log)

    async def stop(self, how=signal.SIGTERM):
        if self.process.returncode is None:
            self.process.send_signal(how)
        return await asyncio.wait_for(self.process.wait(), 30)

    async def command(self, *arguments):
        """Its exit status, stdout and stderr."""
        process = await self._spawn(*arguments, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE)
        stdout, stderr = await process.communicate()
        return process.returncode, stdout.decode(), stderr.decode()

    async def wait_until_indexed(self, seconds=900):  # the first run downloads the models
        async with asyncio.timeout(seconds):
            while not await self._is_indexed():
                assert self.process.returncode is None, self.log.read_text()
                await asyncio.sleep(0.2)

    async def ask(self, question, **fields):
        headers = {"Authorization": f"Bearer {API_TOKEN}"}
        body = {"question": question, **fields}
        async with aiohttp.request("POST", f"{self.url}/api/ask", json=body, headers=headers) as response:
            assert response.status == 200
            return await response.json()

    async def _is_indexed(self):
        try:
            async with aiohttp.request("GET", f"{self.url}/readyz") as response:
                return response.status == 200 and (await response.json())["indexing"] == 0
        except aiohttp.ClientConnectionError:
            return False

    async def _spawn(self, *arguments, **streams):
        return await asyncio.create_subprocess_exec(
            FOOTNOTE, *map(str, arguments), cwd=self.home, env=self.environment, **streams
        )
