from contextlib import ExitStack

import pytest

from api import fair_use
from lifeloom.core.errors import RateLimitedError
from lifeloom.core.rate_limits import PerMinute
from tests.harness.servers import wait_until


def test_live_streams_are_limited_and_leave_room_for_requests(person):
    with ExitStack() as streams:
        opened = [
            streams.enter_context(person.stream("GET", "/live")).status_code
            for _ in range(fair_use.LIVE_STREAMS + 1)
        ]
        assert opened == [200] * fair_use.LIVE_STREAMS + [429]
        assert person.get("/me").is_success

    def has_room():
        with person.stream("GET", "/live") as live:
            return live.is_success

    wait_until(has_room)


def test_connection_tests_are_limited(person):
    tries = range(fair_use.TESTS_A_MINUTE + 1)
    statuses = [person.post("/settings/agent/mail-test", json={}).status_code for _ in tries]
    assert statuses == [422] * fair_use.TESTS_A_MINUTE + [429]


def test_a_rate_is_for_one_user_and_one_minute(time_travel):
    rate = PerMinute(1)
    rate.count(1), rate.count(2)
    with pytest.raises(RateLimitedError):
        rate.count(1)
    time_travel.advance(minutes=1)
    rate.count(1)
