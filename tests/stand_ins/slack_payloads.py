"""Payloads in the shapes that Slack sends."""

import itertools
import time

TEAM, BOT_USER, BOT_ID = "T0HOME", "U0BOT", "B0BOT"
_counter = itertools.count(1)


def new_ts():
    return f"{int(time.time())}.{next(_counter):06d}"


def envelope(event, **extra):
    return {
        "type": "event_callback",
        "team_id": TEAM,
        "api_app_id": "A0APP",
        "event_id": f"Ev{next(_counter)}",
        "event_time": int(time.time()),
        "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True, "is_enterprise_install": False}],
        "is_ext_shared_channel": False,
        "event": event,
        **extra,
    }


def message(user, channel, text, **extra):
    kind = {"D": "im", "G": "mpim"}.get(channel[0], "channel")
    ts = new_ts()
    event = {"type": "message", "user": user, "channel": channel, "channel_type": kind, "text": text}
    return event | {"ts": ts, "event_ts": ts, "team": TEAM} | extra


def events_for(written):
    """A mention outside a direct message arrives twice."""
    if written["channel_type"] == "im" or f"<@{BOT_USER}>" not in written["text"]:
        return [written]
    mention = {key: value for key, value in written.items() if key != "channel_type"} | {"type": "app_mention"}
    return [mention, written]


def click(user, post, label):
    buttons = [button for block in post["blocks"] if block["type"] == "actions" for button in block["elements"]]
    (button,) = (button for button in buttons if button["text"]["text"] == label)
    return {
        "type": "block_actions",
        "team": {"id": TEAM},
        "user": {"id": user, "team_id": TEAM},
        "channel": {"id": post["channel"]},
        "container": {"type": "message", "message_ts": post["ts"], "channel_id": post["channel"]},
        "message": post,
        "trigger_id": new_ts(),
        "actions": [button | {"block_id": "b1", "action_ts": new_ts()}],
    }
