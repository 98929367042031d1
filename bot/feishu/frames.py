"""The protobuf frames of Feishu's long connection."""

from functools import cache
from typing import Any

from cachetools import TTLCache
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

Frame = Any  # its class is made at run time

CONTROL, DATA = 0, 1  # a frame's `method`
MOST_UNFINISHED, PIECE_SECONDS = 256, 30

_Field = descriptor_pb2.FieldDescriptorProto
# Fields that are not named here are kept as they came, and go back with the acknowledgement.
_MESSAGES = {
    "Header": [("key", 1, _Field.TYPE_STRING), ("value", 2, _Field.TYPE_STRING)],
    "Frame": [
        ("seq_id", 1, _Field.TYPE_UINT64),
        ("log_id", 2, _Field.TYPE_UINT64),
        ("service", 3, _Field.TYPE_INT32),
        ("method", 4, _Field.TYPE_INT32),
        ("payload", 8, _Field.TYPE_BYTES),
    ],
}


def parse(data: bytes) -> Frame:
    try:
        return _frame_class().FromString(data)
    except DecodeError:
        raise ValueError("not a frame") from None


def ping(service: int) -> bytes:
    headers = [{"key": "type", "value": "ping"}]
    return bytes(
        _frame_class()(seq_id=0, log_id=0, service=service, method=CONTROL, headers=headers).SerializeToString()
    )


def acknowledgement(frame: Frame, payload: str) -> bytes:
    frame.payload = payload.encode()
    return bytes(frame.SerializeToString())


def headers_of(frame: Frame) -> dict[str, str]:
    return {header.key: header.value for header in frame.headers}


class Pieces:
    """A large event comes in several frames, in any order. If one never comes, Feishu sends them all again."""

    def __init__(self) -> None:
        self._unfinished: TTLCache[str, dict[int, bytes]] = TTLCache(MOST_UNFINISHED, PIECE_SECONDS)

    def join(self, frame: Frame) -> bytes | None:
        """The whole payload, if this frame completes one."""
        headers = headers_of(frame)
        if (count := int(headers.get("sum", 1))) <= 1:
            return bytes(frame.payload)
        pieces = self._unfinished.setdefault(headers["message_id"], {})
        pieces[int(headers["seq"])] = frame.payload
        if len(pieces) < count:
            return None
        self._unfinished.pop(headers["message_id"], None)
        return b"".join(pieces[number] for number in range(count))


@cache
def _frame_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="frame.proto", syntax="proto2")  # proto2 writes zeros out
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field, number, kind in fields:
            message.field.add(name=field, number=number, type=kind, label=_Field.LABEL_OPTIONAL)
    file.message_type[-1].field.add(
        name="headers", number=5, type=_Field.TYPE_MESSAGE, type_name=".Header", label=_Field.LABEL_REPEATED
    )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Frame"))
