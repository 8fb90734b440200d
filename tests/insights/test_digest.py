import asyncio
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from temporalio.api.workflowservice.v1 import ListScheduleMatchingTimesRequest
from temporalio.client import Client
from temporalio.service import RPCError

from lifeloom.services.events.stream import delete_event
from tests.harness.servers import wait_until
from tests.insights.conftest import NOON


def test_the_digest_links_each_line_and_forgets_what_is_deleted(life, model, time_travel):
    life.todo("Dentist", NOON + timedelta(days=1))
    life.todo("Tax return", NOON - timedelta(days=2))
    kept, secret = life.add("Parcel [1](/x) arrived", "Secret diagnosis")
    life.run("digest")
    assert life.feed("digest") == []  # a new user's first is tomorrow's
    time_travel.advance(hours=20)
    life.run("digest")
    [digest] = life.feed("digest")
    assert "### Today\n- [2027-03-11 12:00 Dentist](/inbox/todos)\n\n### Overdue" in digest.content
    assert "Parcel \\[1\\](/x) arrived [" in digest.content and set(digest.event_ids) == {
        kept,
        secret,
    }
    assert "Tax return" in life.pushed[1]["body"] and model.requests == []
    life.add("One more")
    life.run("digest", by_hand=True)
    assert [("One more" in note.content) for note in life.feed("digest")] == [True]
    assert len(life.pushed) == 2  # the late reminder, and one digest
    with life.transaction() as tx:
        delete_event(tx, secret)
    life.work()
    assert "Secret" not in life.feed()[0].content and "Parcel" in life.feed()[0].content


def test_the_schedule_stays_at_eight_local_through_a_manual_run_a_clock_change_and_a_move(person):
    async def next_year(name):
        client = await Client.connect(person.instance.addresses.temporal_address)
        request = ListScheduleMatchingTimesRequest(
            namespace="default", schedule_id=f"{name}-user-{person.user_id}"
        )
        request.start_time.FromDatetime(datetime.now(UTC))
        request.end_time.FromDatetime(
            datetime.now(UTC) + timedelta(days=365 if name == "digest" else 1)
        )
        try:
            answer = await client.workflow_service.list_schedule_matching_times(request)
        except RPCError:
            return []
        return [moment.ToDatetime(UTC) for moment in answer.start_time]

    def runs_at(zone, clock_time):
        moments = asyncio.run(next_year("digest"))
        return len(moments) >= 364 and {
            f"{m.astimezone(ZoneInfo(zone)):%H:%M}" for m in moments
        } == {clock_time}

    for zone in ("Europe/Warsaw", "Asia/Shanghai"):
        person.ok("PATCH", "/me", json={"timezone": zone})
        person.write("/runs/digest")
        person.settle()
        wait_until(lambda zone=zone: runs_at(zone, "08:00"), 20)
    person.ok("PATCH", "/settings/push", json={"digest_at": "06:45"})
    wait_until(lambda: runs_at("Asia/Shanghai", "06:45"), 20)
    assert [len(asyncio.run(next_year(name))) for name in ("reasoning", "maintenance")] == [24, 1]


def test_the_feed_pages_and_keeps_read_pinned_and_dismissed(person):
    for number in range(3):
        person.write("/todos", title=f"now {number}", due_at=datetime.now(UTC).isoformat())
    wait_until(lambda: person.read("/notes")["unread"] == 3)
    first = person.read("/notes", limit=2)
    one, two, three = first["items"] + person.items("/notes", cursor=first["next_cursor"])
    person.ok("PATCH", f"/notes/{one['id']}", json={"pinned": True, "read": True})
    person.ok("PATCH", f"/notes/{two['id']}", json={"dismissed": True})
    feed = person.read("/notes")
    assert ([note["id"] for note in feed["items"]], feed["unread"]) == ([one["id"], three["id"]], 1)
    assert [note["id"] for note in person.items("/notes", pinned=True)] == [one["id"]]
    person.write("/notes/read")
    assert person.read("/notes")["unread"] == 0
    assert "now" in person.instance.run("notes", TOKEN=person.token).stdout
    assert person.instance.run("todos", TOKEN=person.token).stdout.count("now") == 3
