"""A change of time zone moves nothing."""

import random
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from fastapi.testclient import TestClient
from sqlmodel import select

from api.server import create_api
from lifeloom.core import clock
from lifeloom.core.accounts import credentials
from lifeloom.core.accounts.models import Scope
from lifeloom.features.insights import found_dates
from lifeloom.services.events.models import Event
from lifeloom.services.memory.candidates import Candidate
from lifeloom.services.memory.learning import learn
from lifeloom.services.memory.models import Memory
from lifeloom.services.notify import receivers, sending
from lifeloom.services.notify.models import Push
from lifeloom.services.pictures.findings import Dated
from tests.calendar.conftest import ics, upload, use, vevent
from tests.harness.servers import Sink

LONDON = ZoneInfo("Europe/London")
ZONES = [
    *("America/New_York", "Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kathmandu"),
    *("Australia/Lord_Howe", "America/Santiago", "Asia/Shanghai", "Europe/London"),
]


def client_of(account):
    with account.transaction() as tx:
        _, token = credentials.issue(tx, "api", "test", Scope.FULL)
    client = TestClient(create_api(account.app), headers={"Authorization": f"Bearer {token}"})

    def call(method, path, **body):
        answer = client.request(method, f"/api/v1{path}", json=body or None)
        assert answer.is_success, answer.text
        return answer.json().get("items", answer.json())

    return call


def test_every_dated_thing_through_a_journey(account, time_travel):
    chance, call = random.Random(18), client_of(account)
    time_travel.moment = datetime(2030, 1, 5, 23, tzinfo=UTC)
    call("PATCH", "/me", timezone=LONDON.key)
    days = [f"2030-{chance.randint(2, 12):02}-{chance.randint(1, 28):02}" for _ in range(3)]
    hour = f"{chance.randint(4, 22):02}:{chance.randint(1, 59):02}"
    for day in days:
        compact = f"{day}T{hour}00".replace("-", "").replace(":", "")
        call("POST", "/todos", title="day", due_at=day)
        call("POST", "/todos", title="local", due_at=f"{day}T{hour}")
        call("POST", "/todos", title="local", due_at=f"{day}T{hour}", repeat="daily")
        call("POST", "/todos", title="fixed", due_at=f"{day}T{hour}Z")
        starts = {
            "day": f";VALUE=DATE:{compact[:8]}",
            "local": f":{compact}",
            "fixed": f":{compact}Z",
        }
        events = (vevent(uid=day + k, title=k, start=f"DTSTART{s}") for k, s in starts.items())
        upload(account, ics(*events))
    note = {"source": "diary", "external_id": "1", "kind": "note", "occurred_at": "2030-01-05"}
    [note_id] = call("POST", "/events", events=[note | {"text": "Ferry trip"}])["ids"]
    with Sink() as sink, account.transaction() as tx:
        event = tx.need(Event, note_id)
        found = Dated(what="Ferry", when=days[0], quote="Ferry", confidence=0.1)
        found_dates.propose(tx, event, found)
        fact = {"content": "Ferry trip", "quote": "Ferry", "date": days[0], "short_term": True}
        learn(tx, event, [Candidate(**fact, category="schedule", confidence=0.9)])
        receivers.add_receiver(tx, "webhook", sink.origin, "")
        sending.push(tx, "notes", "topic", "Title", "Body", {"url": "/"})
    expiry = datetime.fromisoformat(call("GET", "/memories")[0]["expires_at"]).astimezone(LONDON)

    for zone in map(ZoneInfo, chance.sample(ZONES, len(ZONES))):
        call("PATCH", "/me", timezone=zone.key)

        def shown(iso, zone=zone):
            return f"{datetime.fromisoformat(iso).astimezone(zone):%F %R}" if "T" in iso else iso

        wanted = {
            "day": days,
            "local": [f"{day} {hour}" for day in days],
            "fixed": [shown(f"{day}T{hour}Z") for day in days],
        }
        for todo in call("GET", "/todos"):
            assert (due := todo["due_on"] or shown(todo["due_at"])) in wanted[todo["title"]]
            assert shown(todo["due_at"]).startswith(due) and todo["due_at"][:19] != todo["due_at"]
            assert shown(todo["remind_at"]) == (f"{due} 09:00" if due in days else due)
        for each in call("GET", "/calendar?start=2030-01-01&end=2031-01-01"):
            assert (start := shown(each["start"])) in wanted[each["title"]]
            event = call("GET", f"/events/{each['event_id']}")
            assert event["text"] == start and shown(event["occurred_at"]).startswith(start)
        found_text = use(account, "search_knowledge", query="fixed").result.text
        assert any(found_text.count(start) == 2 for start in wanted["fixed"]), found_text
        [hit] = call("GET", "/search?q=ferry&start=2030-01-05&end=2030-01-05")
        assert shown(hit["occurred_at"]) == "2030-01-05 00:00"
        assert f"Ferry ({days[0]})" in [each["content"] for each in call("GET", "/reviews")]
        with account.transaction() as tx:
            memory, push = tx.exec(select(Memory)).one(), tx.exec(select(Push)).one()
        assert shown(memory.stated_at.isoformat()) == "2030-01-05 00:00"
        assert shown(memory.expires_at.isoformat()) == f"{expiry:%F %R}"
        assert time(7) <= push.send_at.astimezone(zone).time() < time(22)


def test_a_daily_reminder_comes_once_a_day_at_eight_wherever_the_user_is(account, time_travel):
    call, zone = client_of(account), LONDON
    time_travel.moment = datetime(2030, 3, 7, 6, tzinfo=UTC)
    call("PATCH", "/me", timezone=zone.key)
    call("POST", "/todos", title="Pills", due_at="2030-03-07T08:00", repeat="daily")
    moves = {
        1: "America/New_York",
        5: "Europe/Lisbon",
        6: "Asia/Shanghai",
    }  # New York's clocks change
    for number in range(9):
        time_travel.moment = datetime.fromisoformat(call("GET", "/todos")[0]["remind_at"])
        assert f"{clock.now().astimezone(zone):%d %R}" == f"{7 + number:02} 08:00"
        account.work("remind")
        if number in moves:
            time_travel.moment += timedelta(hours=1)
            zone = ZoneInfo(call("PATCH", "/me", timezone=moves[number])["timezone"])
    assert [note["title"] for note in call("GET", "/notes")] == ["Pills"] * 9


def test_commands_print_times_in_the_accounts_zone(person):
    person.ok("PATCH", "/me", json={"timezone": "Asia/Kathmandu"})
    person.write("/todos", title="Pills", due_at="2099-01-10T08:00")
    person.write("/todos", title="Rent", due_at="2099-01-10")
    listed = person.instance.run("todos", URL=person.instance.url, TOKEN=person.token).stdout
    assert "Pills  2099-01-10 08:00\n" in listed and "Rent  2099-01-10\n" in listed
