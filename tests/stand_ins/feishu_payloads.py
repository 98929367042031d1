"""Events in the shapes that Feishu sends."""

import json
import time
import uuid

from tests.stand_ins import feishu_cards as cards

APP_ID, BOT, TENANT = "cli_stand_in", "ou_bot", "home_tenant"


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def direct_chat(user):
    return f"oc_direct_{user}"


def envelope(kind, event):
    now = str(int(time.time() * 1000))
    header = {"event_id": uuid.uuid4().hex, "event_type": kind, "create_time": now, "app_id": APP_ID}
    return {"schema": "2.0", "header": header | {"token": "", "tenant_key": TENANT}, "event": event}


def message(chat, content, kind="text", mentions=(), **extra):
    """`content` is the text, or the object of another kind of message. Mentions stand in it as @_user_1 and so on."""
    written = {
        "message_id": new_id("om"),
        "create_time": str(int(time.time() * 1000)),
        "chat_id": chat,
        "chat_type": "p2p" if chat.startswith("oc_direct_") else "group",
        "message_type": kind,
        "content": json.dumps({"text": content} if kind == "text" else content),
    }
    for number, user in enumerate(mentions, 1):
        mention = {"key": f"@_user_{number}", "id": {"open_id": user}, "name": user, "tenant_key": TENANT}
        written.setdefault("mentions", []).append(mention)
    return written | extra


def received(user, written, tenant=TENANT, sender_type="user"):
    sender = {"sender_id": {"open_id": user}, "sender_type": sender_type, "tenant_key": tenant}
    return envelope("im.message.receive_v1", {"sender": sender, "message": written})


def click(user, post, label, **typed):
    """In a form, inputs that are not named keep what they were shown with."""
    (button,) = (button for button in cards.nodes(post["card"], "button") if button["text"]["content"] == label)
    action = {"tag": "button", "value": button["behaviors"][0]["value"]}
    if button.get("form_action_type") == "submit":
        action |= {"name": button["name"], "form_value": {}}
        for field in cards.nodes(post["card"], "input", "select_static"):
            index = field.get("initial_index")
            shown = field["options"][index - 1]["value"] if index else field.get("default_value", "")
            action["form_value"][field["name"]] = given = typed.get(field["name"], shown)
            assert given or not field["required"], f"Feishu would not let {field['name']} stay empty"
    event = {
        "operator": {"open_id": user, "tenant_key": TENANT},
        "token": new_id("c"),
        "action": action,
        "host": "im_message",
        "context": {"open_message_id": post["message_id"], "open_chat_id": post["chat_id"]},
    }
    return envelope("card.action.trigger", event)
