"""The HTTP server. It is light to import, so that the port is bound before the rest is loaded."""

import asyncio
import hmac
import json
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from bot.web.contract import Ask, explain, reply_json
from bot.web.openapi import describe_api

if TYPE_CHECKING:
    from bot.footnote import Footnote

MAX_BODY_BYTES = 1 << 20
PAGES = "/"  # the one handler of every page, in `Footnote.handlers`
STATUS_BY_OUTCOME = {"limited": 429, "busy": 503, "failed": 500}
_PROBE_SECONDS = 3
_NO_DATABASE = "The database cannot be reached."

_dumps = partial(json.dumps, ensure_ascii=False)


class WebServer:
    def __init__(self, api_token: str | None, local_secret: str) -> None:
        self._api_token = api_token
        self._local_secret = local_secret  # held by commands that can read the data folder
        self._footnote: Footnote | None = None
        self._why_not = "The service is starting."
        self._started = asyncio.Event()
        app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[_naming_outages])
        app.router.add_get("/healthz", self._healthz)
        app.router.add_get("/readyz", self._readyz)
        app.router.add_get("/metrics", self._metrics)
        app.router.add_post("/slack/events", self._slack_events)
        app.router.add_post("/api/ask", self._api_ask)
        app.router.add_post("/local/{command}", self._local)
        app.router.add_get("/api/openapi.json", self._openapi)
        app.router.add_route("*", "/{page:(?!api/|local/|slack/).*}", self._page)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)

    async def start(self, host: str, port: int) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port).start()

    def hand_requests_to(self, footnote: "Footnote | None") -> None:
        """Requests wait for the first call. After None they are turned away, to be sent again."""
        self._footnote, self._why_not = footnote, "The service is stopping. Send this again."
        self._started.set()

    def turn_away(self, reason: str) -> None:
        self.hand_requests_to(None)
        self._why_not = reason

    async def aclose(self) -> None:
        self.hand_requests_to(None)
        await self._runner.cleanup()

    async def _healthz(self, request: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def _readyz(self, request: web.Request) -> web.Response:
        if self._footnote is None:
            return _not_ready(self._why_not)
        from sqlalchemy.exc import SQLAlchemyError

        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                progress = await self._footnote.library.progress()
        except (SQLAlchemyError, TimeoutError):
            return _not_ready(_NO_DATABASE)
        return web.json_response(asdict(progress), status=200 if progress.ready else 503)

    async def _slack_events(self, request: web.Request) -> web.StreamResponse:
        if not (handler := (await self._running()).handlers.get("/slack/events")):
            raise _error(web.HTTPNotFound, "Slack over HTTP is off. Set SLACK_BOT_TOKEN and SLACK_SIGNING_SECRET.")
        return await handler(request)

    async def _metrics(self, request: web.Request) -> web.StreamResponse:
        return await (await self._running()).handlers["/metrics"](request)

    async def _page(self, request: web.Request) -> web.StreamResponse:
        return await (await self._running()).handlers[PAGES](request)

    async def _openapi(self, request: web.Request) -> web.Response:
        return web.json_response(describe_api(), dumps=_dumps)

    async def _api_ask(self, request: web.Request) -> web.Response:
        if self._api_token is None:
            raise _error(web.HTTPNotFound, "The API is off. Set FOOTNOTE_API_TOKEN to turn it on.")
        _require(self._api_token, request)
        return await self._ask(request, "api")

    async def _local(self, request: web.Request) -> web.StreamResponse:
        _require(self._local_secret, request)
        if request.match_info["command"] == "ask":
            return await self._ask(request, "cli")
        footnote = await self._running()
        if handler := footnote.handlers.get(request.path):
            return await handler(request)
        if request.match_info["command"] == "reindex":
            await footnote.library.reindex()
        return web.json_response(await footnote.status(), dumps=_dumps)

    async def _ask(self, request: web.Request, channel: str) -> web.Response:
        try:
            message = Ask.model_validate_json((await request.read()).decode("utf-8-sig")).as_message(channel)
        except ValidationError as error:
            raise _error(web.HTTPBadRequest, explain(error)) from None
        except UnicodeError:
            raise _error(web.HTTPBadRequest, "body: Send JSON in UTF-8") from None
        except web.HTTPRequestEntityTooLarge:
            return web.json_response({"error": f"body: Send at most {MAX_BODY_BYTES} bytes"}, status=413)
        result = await (await self._running()).turns.ask(message)
        status = STATUS_BY_OUTCOME.get(result.outcome, 200)
        headers = {"Retry-After": "60"} if status in (429, 503) else None
        body = reply_json(message.request_id, result.reply)
        return web.json_response(body, status=status, headers=headers, dumps=_dumps)

    async def _running(self) -> "Footnote":
        await self._started.wait()
        if self._footnote is None:
            raise _error(web.HTTPServiceUnavailable, self._why_not)
        return self._footnote


@web.middleware
async def _naming_outages(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Exception as error:
        from sqlalchemy import exc

        if isinstance(error, exc.OperationalError | exc.TimeoutError):  # the health check has the cause
            raise _error(web.HTTPServiceUnavailable, _NO_DATABASE) from None
        raise


def _not_ready(why: str) -> web.Response:
    return web.json_response({"ready": False, "indexing": None, "reading": None, "why": why}, status=503)


def _require(token: str, request: web.Request) -> None:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(errors="replace"), token.encode()):
        error = _error(web.HTTPUnauthorized, "Send the header 'Authorization: Bearer <FOOTNOTE_API_TOKEN>'.")
        error.headers["WWW-Authenticate"] = "Bearer"
        raise error


def _error(kind: type[web.HTTPError], message: str) -> web.HTTPError:
    return kind(text=_dumps({"error": message}), content_type="application/json")
