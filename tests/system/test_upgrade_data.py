"""What the first release stored, in its home and in its backup, opens whole and sealed."""

import struct

import pytest

from lifeloom.core.database import connect_as_given
from tests.harness import released
from tests.harness.instance import LEAN, LIFELOOM, Instance
from tests.sources.conftest import dovecot, letter  # noqa: F401
from tests.sources.test_android import TAKEN, AndroidApp

PASSPHRASE = {"BACKUP_PASSPHRASE": "a long passphrase"}
BANK = "Date,Description,Amount\n2026-03-31,Tesco,-7654.32\n2026-03-02,Tesco,-4.10\n"
WEIGHT = struct.pack("=d", 71.337)
AMOUNT = struct.pack("=hh", 7654, 3200)  # as digits of a numeric


def fill(person, server):
    person.ok("PATCH", "/me", json={"timezone": "Asia/Shanghai"})
    person.upload(BANK.encode(), "bank.csv")
    for day in (1, 2):
        person.upload(b'{"calendarDate": "2026-12-0%d", "weight": 71337}' % day, "weight.json")
    shared = letter("shared")
    for name in ("first", "second"):
        server.deliver(box := server.new_account(), shared, letter(name))
        person.write("/sources", kind="imap", name=name, config=box)
        person.settle()
    with AndroidApp(person) as phone:
        phone.upload(1, 1, TAKEN)
    person.settle()


def check(person):
    def erase(name):
        [source] = (each for each in person.items("/sources") if each["name"] == name)
        person.ok("DELETE", f"/sources/{source['id']}?erase=true")
        return sorted(each["title"] for each in person.items("/events", kind="mail"))

    person.ok("PATCH", "/me", json={"timezone": "America/New_York"})
    for source in person.items("/sources"):
        person.post(f"/sources/{source['id']}/sync")
    person.settle()
    paid = [(e["occurred_at"][:10], float(e["amount"])) for e in person.items("/ledger/entries")]
    assert paid == [("2026-03-31", 7654.32), ("2026-03-02", 4.1)]
    assert person.read("/health/days/2026-12-01")["metrics"]["weight"]["value"] == 71.337
    assert (erase("first"), erase("second")) == (["second", "shared"], [])
    assert len(person.items("/events", kind="screenshot")) == 1
    erase("Pixel")
    assert person.items("/events", kind="screenshot") == []


def holding(instance, value):
    files = (path for path in (instance.home / "postgres").rglob("*") if path.is_file())
    return [path for path in files if value in path.read_bytes()]


@pytest.mark.skipif(not released.is_known(released.FIRST_RELEASE), reason="needs git's history")
def test_figures_mail_and_screenshots_open_from_a_home_and_a_backup(tmp_path, dovecot):  # noqa: F811
    old = released.command_of(released.unpack(released.FIRST_RELEASE, tmp_path))
    backup = tmp_path / "old.backup"
    with Instance(tmp_path / "own", old, **LEAN) as own:
        fill(own.owner, dovecot)
        own.run("backup", backup, **PASSPHRASE).check_returncode()
        with connect_as_given(own.superuser_url()) as connection:
            connection.execute("ANALYZE")
    assert holding(own, WEIGHT) and holding(own, AMOUNT)
    own.command, restored = (LIFELOOM,), Instance(tmp_path / "restored", **LEAN)
    restored.run("restore", backup, **PASSPHRASE).check_returncode()
    for instance in (own, restored):
        with instance:
            assert holding(instance, WEIGHT) == holding(instance, AMOUNT) == []
            check(instance.owner)
