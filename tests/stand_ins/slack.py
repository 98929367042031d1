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
from tests.stand_ins.loopback import AsyncServer
from tests.stand_ins.slack_payloads import BOT_ID, BOT_USER, TEAM
from tests.waiting import until

BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-stand-in", "xapp-stand-in", "stand-in-signing-secret"
ACK_SECONDS = 3
POST_BURST = 5  # Slack lets a short burst through before it holds a channel to one post a second
PAGE_SIZE = 3  # far below what is asked for: a short page is not the end


class Slack(AsyncServer):
    """Delivers over Socket Mode, or over HTTP once `events_url` is set."""

    def __init__(self, ssl_context=None):
        super().__init__(ssl_context)
        self.events_url = None
        self.users = defaultdict(dict)  # id: what users.info adds, such as is_restricted
        self.unlisted = set()  # users whom users.list leaves out, as it does those of a Grid's other workspaces
        self.channels = defaultdict(dict)
        self.groups = {}  # id: members
        self.members = defaultdict(list)  # channel id: users
        self.dialogs = []  # the views that were opened
        self.ephemerals = []  # what was shown to one person, by the Web API or a click's response_url
        self.homes = {}  # user id: view
        self.response = None  # what the latest acknowledgement carried
        self.scopes = rules.manifest_scopes()
        self.messages = []  # everyone's, in order
        self.calls = []  # (method, arguments)
        # method: what its next calls meet. An error code, 429, "bad gateway", or "lost reply" after taking effect.
        self.faults = defaultdict(deque)
        self.closed_channels = {}  # id: the error that posting there gives, such as channel_not_found
        self.sockets = []
        self.client_ports = set()
        self.answers_pings = True
        self._acks, self._tickets = {}, set()
        self._call_times, self._post_allowance = defaultdict(list), {}

    def application(self):
        app = web.Application()
        app.on_response_prepare.append(self._note_client)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/socket", self._socket)
        app.router.add_get("/files/{name}", self.send_file)
        app.router.add_post("/actions/{user}", self._response_url)
        return app

    @property
    def url(self):
        return f"{self.origin}/api/"

    async def write(self, user, channel, text, **extra):
        """A person posts a message. Returns it once its events are acknowledged."""
        written = payloads.message(user, channel, text, **extra)
        self.messages.append(written)
        for event in payloads.events_for(written):
            assert await self.deliver(payloads.envelope(event))
        return written

    async def mention(self, user, channel, text, **extra):
        return await self.write(user, channel, f"<@{BOT_USER}> {text}", **extra)

    def file_share(self):
        """What a message has if a file came with it."""
        return {"subtype": "file_share", "files": [{"id": "F1", "url_private_download": f"{self.origin}/files/a.txt"}]}

    async def deliver(self, payload, retry=0, wait=ACK_SECONDS):
        """Whether the payload was acknowledged in time."""
        if "container" in payload:
            payload = payload | {"response_url": f"{self.origin}/actions/{payload['user']['id']}"}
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
        if None in arguments.values():
            self.violations.append(f"{method}: null in place of an argument")
        if (needed := rules.scope_for(method, arguments)) and needed not in self.scopes:
            return web.json_response({"ok": False, "error": "missing_scope", "needed": needed})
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

    async def _response_url(self, request):
        self._note_ephemeral(await request.json() | {"user": request.match_info["user"]})
        return web.json_response({"ok": True})

    def _note_ephemeral(self, message):
        self.violations += filter(None, (rules.refusal(message), rules.notifies(message)))
        self.ephemerals.append(message | {"type": "ephemeral"})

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
        return {"url": f"{self.socket_origin}/socket?ticket={ticket}"}

    def _users_info(self, arguments):
        return {"user": {"id": arguments["user"], "team_id": TEAM, **self.users[arguments["user"]]}}

    def _users_list(self, _):
        return {
            "members": [self._users_info({"user": user})["user"] for user in self.users if user not in self.unlisted]
        }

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
        id_ = arguments["channel"]
        return {"channel": {"id": id_, "is_private": id_[0] != "C", "is_ext_shared": False, **self.channels[id_]}}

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
        if error := self.closed_channels.get(arguments["channel"]):
            return error
        self._note_ephemeral(arguments)
        return {"message_ts": payloads.new_ts()}

    def _chat_postMessage(self, arguments):
        if error := rules.refusal(arguments):
            self.violations.append(error)
        self.violations += [rule.__name__ for rule in (rules.notifies, rules.unfurls, rules.folds) if rule(arguments)]
        if error := error or self.closed_channels.get(arguments["channel"]):
            return error
        post = dict(arguments)
        if "." in post.get("metadata", {}).get("event_type", ""):
            del post["metadata"]
        self.messages.append(post | {"type": "message", "user": BOT_USER, "bot_id": BOT_ID, "ts": payloads.new_ts()})
        return {"channel": post["channel"], "ts": self.messages[-1]["ts"]}


def _kind_of(payload):
    if "command" in payload:
        return "slash_commands"
    return "interactive" if payload["type"] in ("block_actions", "view_submission") else "events_api"
