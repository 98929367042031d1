"""A stand-in for Slack on a loopback port: the Web API, Socket Mode and signed HTTP delivery."""

import asyncio
import hashlib
import hmac
import json
import time
import uuid
from collections import defaultdict, deque
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from tests.stand_ins import slack_payloads as payloads
from tests.stand_ins import slack_rules as rules
from tests.stand_ins.slack_payloads import BOT_ID, BOT_USER, TEAM

BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-stand-in", "xapp-stand-in", "stand-in-signing-secret"
ACK_SECONDS = 3
POST_BURST = 5  # Slack lets a short burst through before it holds a channel to one post a second
PAGE_SIZE = 3  # far below what is asked for: a short page is not the end


class Slack:
    """Delivers over Socket Mode, or over HTTP once `events_url` is set."""

    def __init__(self, ssl_context=None):
        self.events_url = None
        self.users = defaultdict(dict)  # id: what users.info adds, such as is_restricted
        self.channels = defaultdict(dict)
        self.groups = {}  # id: members
        self.members = defaultdict(list)  # channel id: users
        self.dialogs = []  # the views that were opened
        self.homes = {}  # user id: view
        self.response = None  # what the latest acknowledgement carried
        self.scopes = rules.manifest_scopes()
        self.messages = []  # everyone's, in order
        self.calls = []  # (method, arguments)
        # method: what its next calls meet. An error code, 429, "bad gateway", or "lost reply" after taking effect.
        self.faults = defaultdict(deque)
        self.closed_channels = {}  # id: the error that posting there gives
        self.violations = []
        self.sockets = []
        self.client_ports = set()
        self.answers_pings = True
        self._ssl_context = ssl_context
        self._acks, self._tickets = {}, set()
        self._call_times, self._post_allowance = defaultdict(list), {}

    async def __aenter__(self):
        app = web.Application()
        app.on_response_prepare.append(self._note_client)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/socket", self._socket)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._ssl_context).start()
        self.address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self._secure = "s" if self._ssl_context else ""
        self.url = f"http{self._secure}://{self.address}/api/"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        assert not self.violations

    async def write(self, user, channel, text, **extra):
        """A person posts a message. Returns it once its events are acknowledged."""
        written = payloads.message(user, channel, text, **extra)
        self.messages.append(written)
        for event in payloads.events_for(written):
            assert await self.deliver(payloads.envelope(event))
        return written

    async def mention(self, user, channel, text, **extra):
        return await self.write(user, channel, f"<@{BOT_USER}> {text}", **extra)

    async def deliver(self, payload, retry=0, wait=ACK_SECONDS):
        """Whether the payload was acknowledged in time."""
        try:
            async with asyncio.timeout(wait):
                if self.events_url:
                    status, text = await self.send_http(payload, retry)
                    self.response = json.loads(text or "null") if status == 200 else None
                    return status == 200
                return await self._send_over_socket(payload, retry)
        except TimeoutError:
            return False

    async def send_http(self, payload, retry=0, secret=SIGNING_SECRET, age=0):
        kind, body = _kind_of(payload), json.dumps(payload)
        if is_form := kind != "events_api":
            body = urlencode(payload if kind == "slash_commands" else {"payload": body})
        timestamp = str(int(time.time() - age))
        signature = hmac.new(secret.encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256).hexdigest()
        headers = {
            "Content-Type": "application/x-www-form-urlencoded" if is_form else "application/json",
            "X-Slack-Request-Timestamp": timestamp,
            "X-Slack-Signature": f"v0={signature}",
            **({"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_timeout"} if retry else {}),
        }
        async with aiohttp.request("POST", self.events_url, data=body, headers=headers) as response:
            return response.status, await response.text()

    def posts(self, thread_of=None):
        posts = [message for message in self.messages if message.get("bot_id") == BOT_ID]
        if thread_of is None:
            return posts
        thread = (thread_of["channel"], thread_of.get("thread_ts", thread_of["ts"]))
        return [post for post in posts if (post["channel"], post.get("thread_ts")) == thread]

    async def replies(self, written, count=1, seconds=10):
        await until(lambda: len(self.posts(written)) >= count, seconds)
        return self.posts(written)

    def called(self, method):
        return [arguments for name, arguments in self.calls if name == method]

    async def _send_over_socket(self, payload, retry):
        envelope = {
            "envelope_id": uuid.uuid4().hex,
            "type": _kind_of(payload),
            "payload": payload,
            "accepts_response_payload": _kind_of(payload) != "events_api",
            "retry_attempt": retry,
            "retry_reason": "timeout" if retry else "",
        }
        acknowledged = self._acks[envelope["envelope_id"]] = asyncio.Event()
        await self.sockets[-1].send_json(envelope)
        return await acknowledged.wait()

    async def _note_client(self, request, _):
        if peer := request.get_extra_info("peername"):
            self.client_ports.add(peer[1])

    async def _socket(self, request):
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse(autoping=False)
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": sum(not s.closed for s in self.sockets) + 1})
        self.sockets.append(socket)
        async for frame in socket:
            if frame.type is aiohttp.WSMsgType.PING and self.answers_pings:
                await socket.pong(frame.data)
            elif frame.type is aiohttp.WSMsgType.TEXT:
                self.response = frame.json().get("payload")
                self._acks[frame.json()["envelope_id"]].set()
        return socket

    async def _api(self, request):
        method = request.match_info["method"]
        body = await request.json() if request.content_type == "application/json" else await request.post()
        arguments = {**request.query, **body}
        self.calls.append((method, arguments))
        token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        if request.headers.get("Authorization") != f"Bearer {token}":
            return web.json_response({"ok": False, "error": "invalid_auth"})
        fault = self.faults[method].popleft() if self.faults[method] else None
        if fault == 429 or self._is_too_frequent(method, arguments):
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "1"})
        if fault == "bad gateway":
            return web.Response(status=502, text="<html>Bad gateway</html>", content_type="text/html")
        perform = getattr(self, "_" + method.replace(".", "_"), lambda _: "unknown_method")
        result = perform(arguments) if fault in (None, "lost reply") else fault
        if fault == "lost reply":
            request.transport.abort()
        reply = {"ok": False, "error": result} if isinstance(result, str) else {"ok": True, **result}
        return web.json_response(reply, headers={"X-OAuth-Scopes": ",".join(self.scopes)})

    def _is_too_frequent(self, method, arguments):
        now = time.monotonic()
        if method == "chat.postMessage":
            left, then = self._post_allowance.get(arguments["channel"], (POST_BURST, now))
            left = min(POST_BURST, left + now - then)
            self._post_allowance[arguments["channel"]] = (left - (left >= 1), now)
            return left < 1
        self._call_times[method] = [then for then in self._call_times[method] if now - then < 60] + [now]
        return len(self._call_times[method]) > rules.CALLS_PER_MINUTE.get(method, 600)

    def _auth_test(self, _):
        return {"user_id": BOT_USER, "bot_id": BOT_ID, "team_id": TEAM}

    def _apps_connections_open(self, _):
        self._tickets.add(ticket := uuid.uuid4().hex)
        return {"url": f"ws{self._secure}://{self.address}/socket?ticket={ticket}"}

    def _users_info(self, arguments):
        return {"user": {"id": arguments["user"], "team_id": TEAM, **self.users[arguments["user"]]}}

    def _users_list(self, _):
        return {"members": [self._users_info({"user": user})["user"] for user in self.users]}

    def _conversations_members(self, arguments):
        return {"members": self.members[arguments["channel"]]}

    def _views_open(self, arguments):
        self.dialogs.append(arguments["view"])
        return self._checked_view(arguments["view"])

    def _views_publish(self, arguments):
        self.homes[arguments["user_id"]] = arguments["view"]
        return self._checked_view(arguments["view"])

    def _checked_view(self, view):
        if not rules.is_valid_view(view):
            self.violations.append(f"invalid view: {view}")
            return "invalid_arguments"
        return {"view": view}

    def _chat_delete(self, arguments):
        found = [
            post for post in self.posts() if (post["channel"], post["ts"]) == (arguments["channel"], arguments["ts"])
        ]
        return (self.messages.remove(found[0]) or {}) if found else "message_not_found"

    def _usergroups_list(self, arguments):
        with_users = arguments.get("include_users") in ("1", "true")
        groups = [{"id": group, **({"users": users} if with_users else {})} for group, users in self.groups.items()]
        return {"usergroups": groups}

    def _conversations_info(self, arguments):
        return {"channel": {"id": arguments["channel"], "is_ext_shared": False, **self.channels[arguments["channel"]]}}

    def _conversations_open(self, arguments):
        return {"channel": {"id": "D" + arguments["users"][1:]}}

    def _conversations_replies(self, arguments):
        return self._page(arguments, lambda message: message.get("thread_ts", message["ts"]) == arguments["ts"])

    def _conversations_history(self, arguments):
        return self._page(arguments, lambda message: not message.get("thread_ts"), newest_first=True)

    def _page(self, arguments, wanted, newest_first=False):
        found = [message for message in self.messages if message["channel"] == arguments["channel"] and wanted(message)]
        if arguments.get("include_all_metadata") not in ("1", "true"):
            found = [{key: value for key, value in message.items() if key != "metadata"} for message in found]
        start = int(arguments.get("cursor", 0))
        cursor = str(start + PAGE_SIZE) if start + PAGE_SIZE < len(found) else ""
        page = (found[::-1] if newest_first else found)[start : start + PAGE_SIZE]
        return {"messages": page, "response_metadata": {"next_cursor": cursor}}

    def _assistant_threads_setStatus(self, arguments):
        return {} if {"channel_id", "thread_ts", "status"} <= arguments.keys() else "invalid_arguments"

    def _reactions_add(self, arguments):
        return {} if any(message["ts"] == arguments["timestamp"] for message in self.messages) else "message_not_found"

    def _chat_postEphemeral(self, arguments):
        self.violations += filter(None, (rules.refusal(arguments), rules.notifies(arguments)))
        return {"message_ts": payloads.new_ts()}

    def _chat_postMessage(self, arguments):
        if error := rules.refusal(arguments):
            self.violations.append(error)
        self.violations += [rule.__name__ for rule in (rules.notifies, rules.unfurls) if rule(arguments)]
        if error := error or self.closed_channels.get(arguments["channel"]):
            return error
        post = {key: value for key, value in arguments.items() if value is not None}
        if "." in post.get("metadata", {}).get("event_type", ""):
            del post["metadata"]
        self.messages.append(post | {"type": "message", "user": BOT_USER, "bot_id": BOT_ID, "ts": payloads.new_ts()})
        return {"channel": post["channel"], "ts": self.messages[-1]["ts"]}


def _kind_of(payload):
    if "command" in payload:
        return "slash_commands"
    return "interactive" if payload["type"] in ("block_actions", "view_submission") else "events_api"


async def until(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        await asyncio.sleep(0.01)
