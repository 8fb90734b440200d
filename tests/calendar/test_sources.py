"""CalDAV, feeds and WeCom schedules."""

import socket
from dataclasses import replace
from datetime import datetime

import pytest

from lifeloom.core.errors import ForbiddenError, InvalidError, LifeloomError
from lifeloom.features.calendar import wecom_schedules
from lifeloom.services.events.stream import delete_event
from lifeloom.services.gateway import approvals, execution
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.sources import managing
from lifeloom.services.sources.connector import SignInError
from tests.calendar.conftest import agenda, found, ics, live_in, upload, use, vevent
from tests.calendar.servers import Published, Radicale, WeComSchedules
from tests.harness.servers import Exchange
from tests.sources.conftest import Connected, events_of

LATER = "DTSTART:20300108T090000Z"


@pytest.fixture(scope="module")
def radicale(tmp_path_factory):
    with Radicale(tmp_path_factory.mktemp("radicale")).running() as server:
        yield server


def put(client, path, *events):
    client.put(path, content=ics(*events)).raise_for_status()


def test_caldav_follows_the_server_and_fetches_only_changes(account, radicale):
    client, settings = radicale.new_user("Work", "Home")
    put(client, "Work/a%20b@c.ics", vevent())
    put(client, "Home/two.ics", vevent(uid="two", title="家长会", start=LATER))
    put(client, "Work/task.ics", "BEGIN:VTODO\r\nUID:task\r\nSUMMARY:Task\r\nEND:VTODO")
    upload(account, ics(vevent(), method="REQUEST"), "invite.ics")
    source = Connected(account, "caldav", settings)
    assert (source.sync().state, source.view.received, source.view.unread) == ("ok", 2, 0)
    assert agenda(account) == ["01-07 09:00 Review", "01-08 09:00 家长会"]

    radicale.methods.clear()
    source.sync()
    assert set(radicale.methods) == {"PROPFIND"}

    put(client, "Work/a%20b@c.ics", vevent("SEQUENCE:1", start="DTSTART:20300109T090000Z"))
    assert source.sync().received == 3
    assert agenda(account) == ["01-08 09:00 家长会", "01-09 09:00 Review"]
    assert len(events_of(account)) == 3

    client.delete("Work/a%20b@c.ics").raise_for_status()
    source.sync()
    assert agenda(account) == ["01-08 09:00 家长会"]  # nor does the invitation come back
    client.delete("Home/").raise_for_status()
    source.sync()
    assert agenda(account) == []


def test_caldav_settings_are_tried(account, radicale):
    client, settings = radicale.new_user("Work", "Home")
    put(client, "Work/one.ics", vevent())
    put(client, "Home/two.ics", vevent(uid="two", title="Home", start=LATER))
    with pytest.raises(SignInError):
        Connected(account, "caldav", settings | {"password": "wrong"})
    with pytest.raises(InvalidError, match=r"Home, Work|Work, Home"):
        Connected(account, "caldav", settings | {"calendars": "School"})
    Connected(account, "caldav", settings | {"calendars": "work"}).sync()
    assert agenda(account) == ["01-07 09:00 Review"]
    Connected(account, "caldav", settings | {"url": f"{client.base_url}Home"}).sync()
    assert len(agenda(account)) == 2


def test_the_password_does_not_follow_a_redirect_to_another_server(account, radicale, monkeypatch):
    monkeypatch.setattr(Exchange, "do_PROPFIND", Exchange.do_POST, raising=False)
    _, settings = radicale.new_user("Work")
    radicale.methods.clear()
    with Published(b"") as first, pytest.raises(InvalidError, match="not meant for"):
        first.redirects["/"] = radicale.origin
        Connected(account, "caldav", settings | {"url": first.origin})
    assert radicale.methods == []


def test_writing_to_caldav_waits_for_approval_and_comes_back_once(account, radicale):
    live_in(account, "Europe/Berlin")
    new = {"title": "Choir; alto, 2", "start": "2030-03-25T19:00", "repeat": "weekly"}
    assert use(account, "create_caldav_appointment", **new).status == "refused"
    client, settings = radicale.new_user("Work", "Home")
    source = Connected(account, "caldav", settings)
    source.sync()
    assert "Name one of" in use(account, "create_caldav_appointment", **new).result.text
    asked = use(account, "create_caldav_appointment", calendar="home", **new)
    assert "Home" in asked.result.summary
    assert "2030-03-25 19:00–20:00, Weekly" in asked.result.summary
    assert "Choir" not in client.get("Home/").text

    with account.transaction() as tx:
        approvals.approve(tx, own_tools(), asked.approval_id)
    execution.execute(account.app, account.user_id, own_tools(), asked.approval_id)
    assert client.get("Home/").text.count("Choir") == 1
    [event] = events_of(account)
    for _ in range(2):
        weeks = ["03-25 18:00 Choir; alto, 2", "04-01 17:00 Choir; alto, 2"]
        assert agenda(account, "2030-03-01", "2030-04-02") == weeks
        source.sync()
    assert [each.id for each in events_of(account)] == [event.id]


def test_a_feed_is_mirrored(account):
    other = vevent(uid="two", title="Other", start=LATER)
    with Published(ics("X-WR-CALNAME:Club", vevent("DTSTAMP:20260101T000000Z"), other)) as feed:
        feed.redirects["/old"] = "/secret.ics"
        source = Connected(account, "ics", {"url": f"{feed.origin}/old"})
        assert (source.sync().name, len(agenda(account))) == ("Club", 2)
        assert "url" not in source.view.config
        source.sync()
        assert feed.statuses[-1] == 304

        feed.body = whole = feed.body.replace(b"20260101", b"20260102")
        assert source.sync().received == 2
        for feed.body in whole[:-120], b"<html>Sign in</html>":
            assert (source.sync().state, len(agenda(account))) == ("failing", 2)

        feed.body = ics(vevent(start="DTSTART:soon"), other)
        assert (source.sync().unread, len(agenda(account))) == (1, 2)
        with account.transaction() as tx:
            delete_event(tx, events_of(account)[1].id)
        feed.body = ics(vevent(title="Mended"), other.replace("Other", "Changed"))
        assert (source.sync().unread, agenda(account)) == (0, ["01-07 09:00 Mended"])

        with account.transaction() as tx:
            managing.remove(tx, source.id, erase=False)
        feed.body = ics(vevent(title="Mended"))
        source = Connected(account, "ics", {"url": f"{feed.origin}/old"})
        source.sync()
        assert len(events_of(account)) == 1
        feed.body = ics()
        assert (source.sync().state, agenda(account), events_of(account)) == ("ok", [], [])


def test_an_invited_user_is_not_redirected_to_a_private_address(account):
    with Published(b"") as feed, socket.create_server(("127.0.0.2", 0)) as private:
        target = f"http://127.0.0.2:{private.getsockname()[1]}/"
        feed.redirects["/"] = target
        with pytest.raises(ForbiddenError):
            Connected(account, "ics", {"url": feed.origin})
        with pytest.raises(ForbiddenError):
            Connected(account, "caldav", {"url": target, "username": "a", "password": "b"})
        private.setblocking(False)
        with pytest.raises(BlockingIOError):
            private.accept()


@pytest.mark.parametrize(
    "url", ["file:///calendar.ics", "http://", "http://[", "http://127.0.0.1:x"]
)
def test_what_is_no_web_address_is_refused(account, url):
    with pytest.raises(InvalidError, match="not a web address"):
        Connected(account, "ics", {"url": url})


@pytest.fixture
def wecom(account):
    with WeComSchedules() as fake:
        settings = account.app.settings.model_copy(update={"wecom_url": fake.origin})
        account.app = replace(account.app, settings=settings)
        yield fake


def beijing(text):
    return int(datetime.fromisoformat(f"{text}+08:00").timestamp())


def schedule(name, start, seconds=3600, **fields):
    times = {"start_time": beijing(start), "end_time": beijing(start) + seconds}
    return {"schedule_id": name, "summary": name} | times | fields


def test_wecom_schedules(account, wecom, monkeypatch):
    monkeypatch.setattr(wecom_schedules, "PAGE", 2)
    repeats = {
        "is_repeat": 1,
        "repeat_type": 1,
        "is_custom_repeat": 1,
        "repeat_interval": 2,
        "repeat_day_of_week": [1, 7],
        "repeat_until": beijing("2030-01-28T00:00"),
        "exclude_time_list": [{"start_time": beijing("2030-01-21T07:00")}],
    }
    wecom.calendars["cal"] += [
        schedule("晨会", "2030-01-07T07:00", reminders=repeats),
        schedule("团建", "2030-02-01T00:00", 86_399, is_whole_day=1),
        schedule("取消", "2030-02-02T10:00", status=1),
        schedule("未知", "2030-02-03T10:00", reminders={"is_repeat": 1, "repeat_type": 99}),
    ]
    settings = {"corp_id": "corp", "secret": "secret", "calendar_id": "cal"}
    with pytest.raises(SignInError):
        Connected(account, "wecom_calendar", settings | {"secret": "wrong"})
    with pytest.raises(LifeloomError, match="40058"):
        Connected(account, "wecom_calendar", settings | {"calendar_id": "personal"})
    source = Connected(account, "wecom_calendar", settings)
    assert (source.sync().received, source.view.unread) == (3, 1)
    assert agenda(account) == [
        "01-06 23:00 晨会",
        "01-12 23:00 晨会",
        "01-26 23:00 晨会",
        "02-01 团建",
    ]
    assert found(account)[-1].end.day == 2
    wecom.calendars["cal"][0]["status"] = 1
    assert (source.sync().received, agenda(account)) == (4, ["02-01 团建"])


def test_wecom_gets_a_calendar_made_once(account, wecom):
    source = Connected(
        account, "wecom_calendar", {"corp_id": "corp", "secret": "secret", "member": "me"}
    )
    assert wecom.created == []
    source.sync()
    assert source.sync().config["calendar_id"] == "new"
    assert [each["shares"] for each in wecom.created] == [[{"userid": "me"}]]
