"""A stand-in for Feishu on a loopback port: the server API and the long connection."""

import asyncio
import base64
import json
import time
from collections import defaultdict, deque
from functools import partial

import aiohttp
from aiohttp import web

from tests.stand_ins import feishu_cards as cards
from tests.stand_ins import feishu_frames as frames
from tests.stand_ins import feishu_payloads as payloads
from tests.stand_ins.feishu_contacts import Contacts, page
from tests.stand_ins.feishu_payloads import APP_ID, BOT, new_id
from tests.stand_ins.loopback import AsyncServer

SECRET = "stand-in-secret"
ACK_SECONDS, TOKEN_SECONDS, UUID_SECONDS = 3, 7200, 3600
RECALL_SECONDS, UPDATE_SECONDS = 24 * 3600, 14 * 24 * 3600
BODY_BYTES, POSTS_PER_SECOND = 30_000, 5


class Feishu(AsyncServer):
    def __init__(self, ssl_context=None):
        super().__init__(ssl_context)
        self.secret = SECRET
        self.contacts = Contacts()
        self.chats = defaultdict(dict)  # id: what differs from an internal group
        self.members = defaultdict(list)  # chat id: users
        self.messages = {}  # everyone's, by id and in order; the bot's have a "card"
        self.reactions = []  # message ids
        self.response = None  # what the latest acknowledgement carried
        self.calls = []  # the names of the handlers below
        # name: what its next calls meet. An error code, 429, "bad gateway", or "lost reply" after taking effect.
        self.faults = defaultdict(deque)
        self.tokens, self.uuids = {}, {}  # each with its time
        self.filtered = None  # a word that the tenant's content filter refuses
        self.has_quota = True  # of calls this month
        self.sockets = []
        self.client_ports = set()
        self.ping_seconds, self.pings, self.answers_pings = 120, 0, True
        self._acks, self._tickets, self._post_times = {}, set(), defaultdict(list)

    def application(self):
        contacts, app = self.contacts, web.Application()
        app.router.add_get("/socket", self._socket)
        app.router.add_get("/open-apis/im/v1/messages/{id}/resources/{key}", self.send_file)
        app.router.add_post("/callback/ws/endpoint", partial(self._api, self._endpoint))
        for route, handler in {
            "POST auth/v3/tenant_access_token/internal": self._token,
            "GET bot/v3/info": self._bot,
            "POST im/v1/messages": self._send,
            "GET im/v1/messages": self._list,
            "GET im/v1/messages/{id}": self._get,
            "DELETE im/v1/messages/{id}": self._recall,
            "PATCH im/v1/messages/{id}": self._update,
            "POST im/v1/messages/{id}/reply": self._reply,
            "POST im/v1/messages/{id}/reactions": self._react,
            "GET im/v1/chats/{id}": self._chat,
            "GET im/v1/chats/{id}/members": self._members,
            "GET contact/v3/scopes": contacts.scopes,
            "GET contact/v3/users/batch": contacts.batch,
            "GET contact/v3/users/find_by_department": contacts.find_by_department,
            "GET contact/v3/users/{id}": contacts.user,
            "GET contact/v3/departments/{id}/children": contacts.children,
            "GET contact/v3/group/member_belong": contacts.member_belong,
            "GET contact/v3/group/simplelist": contacts.simplelist,
        }.items():
            method, path = route.split()
            app.router.add_route(method, f"/open-apis/{path}", partial(self._api, handler))
        return app

    @property
    def url(self):
        return self.origin

    @property
    def settings(self):
        return {"feishu_app_id": APP_ID, "feishu_app_secret": SECRET, "feishu_api_url": self.url}

    def compose(self, user, content, chat=None, thread_of=None, tenant=payloads.TENANT, **extra):
        """A person posts a message, by default to the bot directly. Returns its event, still to be delivered."""
        if thread_of:
            root = self.messages[thread_of["message_id"]]
            thread = root.setdefault("thread_id", new_id("omt"))
            extra |= {"root_id": root["message_id"], "parent_id": root["message_id"], "thread_id": thread}
        written = payloads.message(chat or payloads.direct_chat(user), content, **extra)
        self.messages[written["message_id"]] = written | {"sender": {"id": user, "sender_type": "user"}}
        return payloads.received(user, written, tenant)

    async def write(self, *arguments, **options):
        """Returns the message once its event is acknowledged."""
        event = self.compose(*arguments, **options)
        assert await self.deliver(event)
        return event["event"]["message"]

    async def mention(self, user, text, chat, **options):
        return await self.write(user, f"@_user_1 {text}", chat, mentions=[BOT], **options)

    async def click(self, user, post, label, **typed):
        """Returns the toast, if there is one."""
        assert await self.deliver(payloads.click(user, post, label, **typed))
        if replacement := (self.response or {}).get("card"):
            assert replacement["type"] == "raw" and self._accepts(replacement["data"])
            post["card"] = replacement["data"]
        return (self.response or {}).get("toast", {}).get("content")

    async def deliver(self, event, kind="event", order=(0,), wait=ACK_SECONDS):
        """Whether it was acknowledged as taken, in time. It is cut into as many frames as `order` names."""
        id_, pieces = frames.data_frames(json.dumps(event, ensure_ascii=False).encode(), kind, max(order) + 1)
        acknowledged = self._acks[id_] = asyncio.get_running_loop().create_future()
        for seq in order:
            await self.sockets[-1].send_bytes(pieces[seq])
        if not (await asyncio.wait([acknowledged], timeout=wait))[0]:
            return False
        verdict = acknowledged.result()
        self.response = json.loads(base64.b64decode(verdict["data"])) if "data" in verdict else None
        return verdict["code"] == 200

    def posts(self, chat=None):
        """The bot's, without those it has recalled."""
        own = (message for message in self.messages.values() if "card" in message and not message.get("deleted"))
        return [post for post in own if chat in (None, post["chat_id"])]

    async def _socket(self, request):
        self.client_ports.add(request.get_extra_info("peername")[1])
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPForbidden
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.sockets.append(socket)
        async for received in socket:
            assert received.type is aiohttp.WSMsgType.BINARY
            frame, headers = frames.read(received.data)
            if frame.method == 1 and (frame.SeqID, frame.LogID, frame.LogIDNew) == (7, 9, "log-9"):
                self._acks[headers["message_id"]].set_result(json.loads(frame.payload))
            elif frame.method == 0 and headers == {"type": "ping"}:
                self.pings += 1
                if self.answers_pings:
                    await socket.send_bytes(frames.frame(0, json.dumps(self._config()).encode(), type="pong"))
        return socket

    async def _api(self, handler, request):
        self.client_ports.add(request.get_extra_info("peername")[1])
        self.calls.append(name := handler.__name__.strip("_"))
        raw = await request.read()
        issued = self.tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "), 0)
        if name not in ("token", "endpoint") and time.time() > issued + TOKEN_SECONDS:
            return _refusal(99991663)
        fault = self.faults[name].popleft() if self.faults[name] else None
        if fault == 429:
            return _refusal(99991400, 429, headers={"x-ogw-ratelimit-reset": "1"})
        if not self.has_quota and ("/im/" in request.path or name == "bot"):
            return _refusal(99991403, 429)
        if fault == "bad gateway":
            return web.Response(status=502, text="<html>Bad gateway</html>", content_type="text/html")
        if len(raw) > BODY_BYTES:
            self.violations.append("a body of over 30 KB")
            fault = 230025
        arguments = {**request.query, **json.loads(raw)} if raw else request.query
        result = handler(arguments, **request.match_info) if fault in (None, "lost reply") else fault
        if fault == "lost reply":
            request.transport.abort()
        if isinstance(result, int):
            return _refusal(result)
        return web.json_response({"code": 0, "msg": "ok"} | (result if name in ("token", "bot") else {"data": result}))

    def _token(self, body):
        if body["app_id"] != APP_ID:
            return {"code": 10014, "msg": "app id not exists"}
        if body["app_secret"] != self.secret:
            return {"code": 10014, "msg": "app secret invalid"}
        self.tokens[token := new_id("t")] = time.time()
        return {"tenant_access_token": token, "expire": TOKEN_SECONDS}

    def _endpoint(self, body):
        if (body["AppID"], body["AppSecret"]) != (APP_ID, self.secret):
            return 1000040345
        self._tickets.add(ticket := new_id("ticket"))
        url = f"{self.socket_origin}/socket?device_id=1&service_id={frames.SERVICE}&ticket={ticket}"
        return {"URL": url, "ClientConfig": self._config()}

    def _config(self):
        return {"ReconnectCount": -1, "ReconnectInterval": 120, "ReconnectNonce": 30, "PingInterval": self.ping_seconds}

    def _bot(self, _):
        return {"bot": {"activate_status": 2, "app_name": "Footnote", "open_id": BOT}}

    def _chat(self, _, id):
        usual = {"chat_mode": "group", "chat_type": "private", "external": False}
        return {"name": id.removeprefix("oc_").title(), **usual, **self.chats[id]}

    def _members(self, query, id):
        return page(query, [{"member_id_type": "open_id", "member_id": member} for member in self.members[id]])

    def _react(self, body, id):
        self.reactions.append(id)
        return {"reaction_type": body["reaction_type"]}

    def _recall(self, _, id):
        if self.messages[id].get("deleted"):
            return 230110
        if _age(self.messages[id]) > RECALL_SECONDS:
            return 230009
        self.messages[id]["deleted"] = True
        return {}

    def _update(self, body, id):
        post, card = self.messages[id], json.loads(body["content"])
        if _age(post) > UPDATE_SECONDS:
            return 230031
        if not (self._accepts(card) and all(each["config"].get("update_multi") for each in (card, post["card"]))):
            return 230099
        post.update(card=card, content=body["content"])
        return {}

    def _get(self, query, id):
        return {"items": [_as_listed(self.messages[id], query)]}

    def _list(self, query):
        key = f"{query['container_id_type']}_id"
        found = [message for message in self.messages.values() if message.get(key) == query["container_id"]]
        if key == "chat_id":  # of a thread it lists only the first message
            found = [message for message in found if not (message.get("thread_id") and message.get("root_id"))]
        found = found[::-1] if query.get("sort_type") == "ByCreateTimeDesc" else found
        return page(query, [_as_listed(message, query) for message in found])

    def _send(self, body):
        recipient = body["receive_id"]
        if not recipient.startswith({"open_id": "ou_", "chat_id": "oc_"}[body["receive_id_type"]]):
            return 230001
        return self._post(body, payloads.direct_chat(recipient) if recipient.startswith("ou_") else recipient)

    def _reply(self, body, id):
        if (parent := self.messages[id]).get("deleted"):
            return 230011
        place = {"parent_id": id, "root_id": parent.get("root_id", id)}
        if body.get("reply_in_thread") or "thread_id" in parent:
            place["thread_id"] = parent.setdefault("thread_id", new_id("omt"))
        return self._post(body, parent["chat_id"], **place)

    def _post(self, body, chat, **place):
        now, (then, post) = time.time(), self.uuids.get(body.get("uuid"), (0, None))
        if now > then + UUID_SECONDS:
            if len(body.get("uuid", "")) > 50 or not self._accepts(card := json.loads(body["content"])):
                return 230099
            if self.filtered and self.filtered in body["content"]:
                return 230028
            if sum(now - then < 1 for then in self._post_times[chat]) >= POSTS_PER_SECOND:
                return 230020
            self._post_times[chat].append(now)
            post = {
                "message_id": new_id("om"),
                "create_time": str(int(now * 1000)),
                "chat_id": chat,
                "sender": {"id": APP_ID, "sender_type": "app"},
                **place,
            }
            self.messages[post["message_id"]] = post | {"card": card, "content": body["content"]}
            if "uuid" in body:
                self.uuids[body["uuid"]] = now, post
        return post

    def _accepts(self, card):
        self.violations += filter(None, (cards.fault(card), *cards.markup(card)))
        return not cards.fault(card)


def _age(message):
    return time.time() - int(message["create_time"]) / 1000


def _as_listed(message, query):
    content = message["content"]
    if message.get("deleted") or ("card" in message and query.get("card_msg_content_type") != "user_card_content"):
        content = '{"elements":[[{"tag":"text","text":"请升级至最新版本客户端，以查看内容"}]]}'
    listed = {key: value for key, value in message.items() if key not in ("card", "content")}
    return {"deleted": False, **listed, "body": {"content": content}}


def _refusal(code, status=400, headers=None):
    return web.json_response({"code": code, "msg": "refused"}, status=status, headers=headers)
