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
    if post["type"] == "home":
        return _interaction("block_actions", user) | {"view": post, "actions": [button]}
    is_ephemeral = post["type"] == "ephemeral"  # a click on one does not bring the message along
    container = {"type": "message", "message_ts": post.get("ts", new_ts()), "is_ephemeral": is_ephemeral}
    where = {"channel": {"id": post.get("channel")}, "container": container} | (
        {} if is_ephemeral else {"message": post}
    )
    return (
        _interaction("block_actions", user) | where | {"actions": [button | {"block_id": "b1", "action_ts": new_ts()}]}
    )


def submission(user, view, **typed):
    """A dialog is submitted. Fields that are not named keep what they were opened with."""
    values = {}
    for block in (block for block in view["blocks"] if block["type"] == "input"):
        name, element = block["block_id"], block["element"]
        if element["type"] == "static_select":
            chosen = (option for option in element["options"] if option["value"] == typed[name])
            state = {"selected_option": next(chosen) if name in typed else element.get("initial_option")}
        else:
            state = {"value": typed.get(name, element.get("initial_value")) or None}
        assert block["optional"] or any(state.values()), f"Slack would not let {name} stay empty"
        values[name] = {element["action_id"]: {"type": element["type"], **state}}
    return _interaction("view_submission", user) | {"view": view | {"id": "V1", "state": {"values": values}}}


def command(user, text, channel="C1"):
    ids = {"team_id": TEAM, "user_id": user, "channel_id": channel, "trigger_id": new_ts()}
    return {"command": "/footnote", "text": text, **ids}


def home_opened(user):
    return envelope({"type": "app_home_opened", "user": user, "channel": "D" + user[1:], "tab": "home"})


def _interaction(kind, user):
    return {"type": kind, "team": {"id": TEAM}, "user": {"id": user, "team_id": TEAM}, "trigger_id": new_ts()}
