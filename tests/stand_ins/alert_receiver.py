"""Stand-ins on one loopback port for a Slack incoming webhook, PagerDuty's Events API v2 and a heartbeat monitor."""

from aiohttp import web

from tests.stand_ins.loopback import AsyncServer

ROUTING_KEY = "0123456789abcdef0123456789abcdef"


class AlertReceiver(AsyncServer):
    def __init__(self):
        super().__init__()
        self.posts = []  # the webhook's
        self.events = []  # PagerDuty's
        self.paging = set()  # its open alerts
        self.beats = 0
        self.is_down = False

    def application(self):
        app = web.Application()
        app.add_routes(
            [
                web.post("/services/T1/B1/secret", self._webhook),
                web.post("/v2/enqueue", self._enqueue),
                web.get("/ping", self._ping),
            ]
        )
        return app

    @property
    def settings(self):
        return {
            "alert_webhook_url": f"{self.origin}/services/T1/B1/secret",
            "pagerduty_url": f"{self.origin}/v2/enqueue",
            "pagerduty_routing_key": ROUTING_KEY,
            "heartbeat_url": f"{self.origin}/ping",
        }

    @property
    def heard(self):
        return [(post["state"], post["check"]) for post in self.posts]

    async def _webhook(self, request):
        if self.is_down:
            return web.Response(status=503)
        if not isinstance((body := await request.json()).get("text"), str):
            return web.Response(status=400, text="invalid_payload")
        self.posts.append(body)
        return web.Response(text="ok")

    async def _enqueue(self, request):
        if self.is_down:
            return web.Response(status=503)
        if not _is_valid(event := await request.json()):
            return web.json_response({"status": "invalid event"}, status=400)
        self.events.append(event)
        (self.paging.add if event["event_action"] == "trigger" else self.paging.discard)(event["dedup_key"])
        return web.json_response({"status": "success", "dedup_key": event["dedup_key"]}, status=202)

    async def _ping(self, _):
        self.beats += 1
        return web.Response(text="OK")


def _is_valid(event):
    if event.get("routing_key") != ROUTING_KEY or not 0 < len(event.get("dedup_key", "")) <= 255:
        return False
    payload = event.get("payload", {})
    is_whole = payload.get("source") and 0 < len(payload.get("summary", "")) <= 1024
    is_trigger = event.get("event_action") == "trigger" and payload.get("severity") in (
        "critical",
        "error",
        "warning",
        "info",
    )
    return event.get("event_action") == "resolve" or (is_trigger and is_whole)
