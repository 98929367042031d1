"""Frames of the long connection, made and read by the official SDK's own protobuf class."""

import importlib
import importlib.util
import sys
import uuid
from functools import cache
from pathlib import Path
from types import ModuleType

SERVICE = 33554678


@cache
def frame_class():
    """Empty packages stand in for the SDK's outer two, which take seconds to import and bind an event loop."""
    root = Path(importlib.util.find_spec("lark_oapi").origin).parent
    for name, folder in (("lark_oapi", root), ("lark_oapi.ws", root / "ws")):
        sys.modules.setdefault(name, ModuleType(name)).__path__ = [str(folder)]
    return importlib.import_module("lark_oapi.ws.pb.pbbp2_pb2").Frame


def frame(method, payload, **headers):
    made = frame_class()(SeqID=7, LogID=9, LogIDNew="log-9", service=SERVICE, method=method, payload=payload)
    for key, value in headers.items():
        made.headers.add(key=key, value=str(value))
    return made.SerializeToString()


def data_frames(payload, kind, count):
    """The delivery's id, and its frames."""
    id_, size = uuid.uuid4().hex, -(-len(payload) // count)
    headers = {"type": kind, "message_id": id_, "trace_id": "trace", "sum": count}
    return id_, [frame(1, payload[seq * size : (seq + 1) * size], seq=seq, **headers) for seq in range(count)]


def read(data):
    """The frame and its headers."""
    parsed = frame_class().FromString(data)
    assert parsed.IsInitialized() and parsed.service == SERVICE
    return parsed, {header.key: header.value for header in parsed.headers}
