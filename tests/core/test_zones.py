from datetime import UTC, datetime
from importlib.resources import files
from zoneinfo import ZoneInfo

import tzlocal

from lifeloom.core.accounts.users import machine_zone


def test_a_machine_zone_without_a_name_gets_one_with_the_same_clocks(monkeypatch):
    with files("tzdata").joinpath("zoneinfo/Europe/Warsaw").open("rb") as rules:
        nameless = ZoneInfo.from_file(rules, key="local")
    monkeypatch.setattr(tzlocal, "get_localzone", lambda: nameless)
    named = ZoneInfo(machine_zone.__wrapped__().key)
    assert [datetime(2027, m, 1, tzinfo=UTC).astimezone(named).hour for m in (1, 7)] == [1, 2]
