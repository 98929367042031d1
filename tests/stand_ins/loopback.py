"""Starts and stops a stand-in on a free loopback port."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiohttp import web


class AsyncServer:
    """Runs on the test's own event loop. It has an `address` and an `origin` once it is entered."""

    def __init__(self, ssl_context=None):
        self.violations = []  # what the real service would refuse, or what would do harm there
        self._ssl_context = ssl_context

    def application(self):
        raise NotImplementedError

    async def send_file(self, _):
        self.violations.append("a file that was sent in chat was fetched")
        return web.Response(text="Employees get 99 days of vacation a year.")

    async def __aenter__(self):
        self._runner = web.AppRunner(self.application(), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._ssl_context).start()
        self.address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.origin = f"{'https' if self._ssl_context else 'http'}://{self.address}"
        self.socket_origin = self.origin.replace("http", "ws")
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        assert not self.violations


@dataclass
class Raw:
    """A whole HTTP reply. A body of text is a web page, and any other is JSON."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


class ThreadedServer:
    """Takes JSON with a bearer key on threads of its own, so that its clients may block."""

    def __init__(self):
        self.is_down = False
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.stand_in = self
        self.origin = f"http://127.0.0.1:{self._http.server_port}"

    def reply(self, path, key, body):
        """A `Raw`."""
        raise NotImplementedError

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        stand_in, body = self.server.stand_in, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if stand_in.is_down:
            return  # the connection closes without a reply
        reply = stand_in.reply(self.path, self.headers.get("Authorization", "").removeprefix("Bearer "), body)
        is_page = isinstance(reply.body, str)
        data = (reply.body if is_page else json.dumps(reply.body)).encode()
        headers = {"Content-Type": "text/html" if is_page else "application/json", "Content-Length": len(data)}
        try:
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # the client has stopped waiting

    def log_message(self, *_):
        pass
