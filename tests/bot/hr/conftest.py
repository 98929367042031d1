import time
from types import SimpleNamespace

import pytest
import time_machine
from grpc import _channel, _server
from grpc._cython import cygrpc

from tests.bot.hr.company import START, Company
from tests.stand_ins import slack as stand_in


@pytest.fixture
def company(tmp_path, slack, monkeypatch):
    monkeypatch.setattr(stand_in, "POST_BURST", 1000)  # weeks pass in seconds
    # Milvus Lite's gRPC hands deadlines to C code, which would wait for years.
    offset = time.time() - time.monotonic()
    real_clock = SimpleNamespace(**vars(time) | {"time": lambda: offset + time.monotonic()})
    for module in (cygrpc, _channel, _server):
        monkeypatch.setattr(module, "time", real_clock)
    with time_machine.travel(START.timestamp()) as clock:
        yield Company(tmp_path, slack, clock)
