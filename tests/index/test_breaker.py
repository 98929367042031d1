import asyncio
import time
from contextlib import suppress

import pytest

from index.breaker import Breaker, Unavailable, cause_of
from index.cache import Cache


def fail(breaker, error=None):
    with pytest.raises((OSError, asyncio.CancelledError)), breaker:
        raise error or OSError("refused")


def test_three_failures_in_a_row_open_it_and_are_logged_once(caplog):
    breaker = Breaker("The server", seconds=60)
    for _ in range(2):
        fail(breaker)
    fail(breaker, asyncio.CancelledError())
    fail(breaker)
    with pytest.raises(Unavailable, match="refused"), breaker:
        pytest.fail("the call was made")
    assert caplog.messages == ["The server failed: refused"]


def test_one_call_at_a_time_tries_it_again_and_success_closes_it():
    breaker = Breaker(seconds=60)
    for _ in range(3):
        fail(breaker)
    breaker.allow_trial()
    with breaker, pytest.raises(Unavailable), breaker:
        pass
    assert breaker.cause is None
    for _ in range(3):
        fail(breaker)


def test_it_lets_a_call_through_after_its_pause():
    breaker = Breaker(seconds=0.01)
    for _ in range(3):
        fail(breaker)
    time.sleep(0.02)
    with suppress(Unavailable), breaker:
        pass
    assert breaker.cause is None


def test_a_cause_holds_no_secret_from_a_url():
    error = OSError("401 for url 'https://bot:hunter2@models/v1?key=abc'\nmore")
    assert cause_of(error) == "401 for url 'https://models/v1'"


def test_a_cache_is_bounded_in_size_and_age_and_forgets_on_request():
    cache, brief = Cache(size=2), Cache(seconds=0.01)
    for key in "abc":
        cache.put(key, key.upper())
        brief.put(key, key.upper())
    cache.discard_where(lambda key: key == "b")
    time.sleep(0.02)
    assert [cache.get(key) for key in "abc"] == [None, None, "C"] and brief.get("c") is None
