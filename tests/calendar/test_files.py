"""Uploaded calendars and invitations."""

import io
import json
import re
import zipfile
from datetime import UTC, date

import pytest

from lifeloom.core.errors import InvalidError
from lifeloom.core.paging import Paging
from lifeloom.features.calendar import occurrences
from lifeloom.services.events.stream import delete_event, delete_upload
from lifeloom.services.feed.notes import list_notes
from tests.calendar.conftest import agenda, found, ics, live_in, upload, vevent
from tests.calendar.test_rules import CUSTOM_START, EASTERN
from tests.harness.instance import SHARED
from tests.sources.conftest import events_of

SAMPLES = SHARED / "samples" / "calendar"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text()) if SAMPLES.exists() else {}
WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=3"
SECOND = "RECURRENCE-ID:20300114T090000Z"


def as_expected(each):
    start, end = (t.date() if each.all_day else t.astimezone(UTC) for t in (each.start, each.end))
    status = {"status": "CANCELLED"} if each.status == "cancelled" else {}
    return {"start": start.isoformat(), "end": end.isoformat(), "summary": each.title} | status


@pytest.mark.parametrize("name", EXPECTED)
def test_public_samples(account, name):
    expected = EXPECTED[name]
    data = (SAMPLES / name).read_bytes()
    if home := re.search(rb"X-WR-TIMEZONE:(\S+)", data):  # the window's days are the calendar's own
        live_in(account, home[1].decode())
    assert upload(account, data, name).status == "done"
    window = expected.get("window", ["2020-01-01", "2021-01-01"])
    every = list(map(as_expected, found(account, *window, cancelled=True)))
    assert len(every) == expected.get("occurrences", len(every))
    listed = expected.get("first_occurrences") or expected["must_include"]
    assert [each for each in listed if each not in every] == []


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\r\n", "\n").encode(),
        lambda text: text.replace("\r\n", "\r").encode(),
        lambda text: text.replace("\r\n", " \r\n\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("gb18030"),
        lambda text: text.lower().encode(),
        lambda text: text.encode().replace("评".encode(), b"\xe8\r\n \xaf\x84"),
        lambda text: text.replace("20300107T090000Z", "2030-01-07T17:00:00+08:00").encode(),
    ],
)
def test_a_file_as_it_is_really_saved(account, save):
    upload(account, save(ics(vevent(title="第一季度产品需求评审会议")).decode()))
    assert agenda(account) == ["01-07 09:00 第一季度产品需求评审会议"]


def test_googles_zip(account):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("work.ics", ics(vevent()))
        archive.writestr("home.ics", ics(vevent(uid="two", start="DTSTART;VALUE=DATE:20300108")))
    upload(account, file.getvalue(), "export.ical.zip")
    assert agenda(account) == ["01-07 09:00 Review", "01-08 Review"]


def test_floating_and_all_day_times_follow_the_user(account):
    floating = vevent(start="DTSTART:20300107T003000")
    upload(
        account, ics(floating, vevent(uid="two", title="Off", start="DTSTART;VALUE=DATE:20300107"))
    )
    for zone, utc in ("Asia/Shanghai", "01-06 16:30"), ("America/Los_Angeles", "01-07 08:30"):
        live_in(account, zone)
        assert agenda(account, "2030-01-07", "2030-01-08") == ["01-07 Off", f"{utc} Review"]
        assert agenda(account, "2030-01-06", "2030-01-07") == []
        assert agenda(account, "2030-01-08", "2030-01-09") == []


def test_two_files_may_define_one_zone_name_differently(account):
    upload(account, ics(EASTERN, vevent(start=CUSTOM_START)))
    other = EASTERN.replace("-0500", "+0100").replace("-0400", "+0200")
    upload(account, ics(other, vevent(uid="two", start=CUSTOM_START)))
    assert agenda(account) == ["01-07 08:00 Review", "01-07 14:00 Review"]


@pytest.mark.parametrize("order", [1, -1])
def test_the_newest_version_shows_once_in_any_order(account, order):
    moved = vevent("SEQUENCE:1", start="DTSTART:20300607T100000Z")
    for data in [ics(vevent()), ics(moved, method="REQUEST"), ics(moved)][::order]:
        upload(account, data)
    assert agenda(account) == ["06-07 10:00 Review"]
    assert agenda(account, "2030-01-07", "2030-01-08") == []


@pytest.mark.parametrize("order", [1, -1])
def test_mail_moves_and_cancels_single_occurrences(account, order):
    mails = [
        ics(vevent(WEEKLY), method="REQUEST"),
        ics(vevent(SECOND, "SEQUENCE:1", start="DTSTART:20300115T090000Z"), method="REQUEST"),
        ics(vevent("RECURRENCE-ID:20300121T090000Z", title="", start=""), method="CANCEL"),
    ]
    for data in mails[::order]:
        upload(account, data, "invite.ics")
    assert agenda(account) == ["01-07 09:00 Review", "01-15 09:00 Review"]
    assert agenda(account, cancelled=True)[-1] == "01-21 09:00 Review"
    upload(account, ics(vevent("SEQUENCE:2", title="", start=""), method="CANCEL"))
    assert agenda(account) == []
    upload(account, ics(vevent("SEQUENCE:3"), method="REQUEST"))
    assert agenda(account, cancelled=True) == ["01-07 09:00 Review"]


def test_a_change_of_this_and_future_occurrences(account):
    later = vevent(
        SECOND.replace(":", ";RANGE=THISANDFUTURE:"), title="Late", start="DTSTART:20300114T110000Z"
    )
    upload(account, ics(vevent(WEEKLY), later))
    assert agenda(account) == ["01-07 09:00 Review", "01-14 11:00 Late", "01-21 11:00 Late"]


@pytest.mark.parametrize("method", ["REPLY", "COUNTER"])
def test_an_answer_is_stored_and_changes_nothing(account, method):
    upload(account, ics(vevent()))
    answer = vevent("SEQUENCE:5", "COMMENT:Later suits me", start="DTSTART:20300109T090000Z")
    [event_id] = upload(account, ics(answer, method=method)).event_ids
    assert "Later suits me" in events_of(account, id=event_id)[0].text
    assert agenda(account) == ["01-07 09:00 Review"]


def test_appointments_that_share_a_uid_or_lack_one_are_all_kept(account):
    days = [f"DTSTART;VALUE=DATE:2030010{n}" for n in (1, 2)]
    upload(account, ics(*(vevent(uid=uid, start=day) for uid in ("same", "") for day in days)))
    assert len(agenda(account)) == 4


def test_deleting_an_event_or_upload_removes_its_occurrences(account):
    stored = upload(account, ics(vevent(WEEKLY), vevent(uid="two", title="Other")))
    with account.transaction() as tx:
        delete_event(tx, stored.event_ids[0])
    assert agenda(account) == ["01-07 09:00 Other"]
    with account.transaction() as tx:
        delete_upload(tx, stored.id)
    assert agenda(account) == []


def test_a_bad_appointment_is_named_and_spoils_no_other(account):
    bad = vevent("RRULE:FREQ=SECONDLY", uid="two", title="Ticking")
    assert upload(account, ics(bad, vevent())).status == "done"
    assert agenda(account) == ["01-07 09:00 Review"]
    with account.transaction() as tx:
        [note] = list_notes(tx, Paging()).items
    assert note.summary.startswith("Ticking: It repeats more than 96 times a day.")
    assert "96 times" in upload(account, ics(bad)).error
    assert "no appointments" in upload(account, ics()).error
    with pytest.raises(InvalidError, match="not a calendar"):
        upload(account, b"<html>Sign in</html>")


def test_pages_cover_a_range_once_and_any_range_answers(account):
    long = vevent(
        "DURATION:P3D", "RRULE:FREQ=DAILY", uid="long", start="DTSTART;VALUE=DATE:20291220"
    )
    upload(account, ics(long, *(vevent("RRULE:FREQ=DAILY", uid=f"u{n}") for n in range(5))))
    with account.transaction() as tx:
        days, paged, cursor = occurrences.days(tx, date(2030, 1, 6), date(2030, 1, 10)), [], None
        while not paged or cursor:
            page = occurrences.page(tx, *days, Paging(cursor, 2))
            paged, cursor = [*paged, *page.items], page.next_cursor
        assert paged == occurrences.between(tx, *days)
        assert len(paged) == 6 + 15
        ever = occurrences.days(tx, date(1000, 1, 1), date(9000, 12, 31))
        assert occurrences.page(tx, *ever, Paging(None, 200)).next_cursor
    assert len(agenda(account, "8999-01-01", "8999-01-02")) == 3 + 5
