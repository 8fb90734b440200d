from datetime import timedelta

from lifeloom.core.accounts import preferences
from lifeloom.core.paging import Paging
from lifeloom.services.events.models import Event
from lifeloom.services.events.stream import delete_event
from lifeloom.services.feed import notes
from lifeloom.services.intake import uploads
from lifeloom.services.maintenance import retention
from lifeloom.services.memory import views
from lifeloom.services.memory.candidates import Candidate
from lifeloom.services.memory.learning import learn
from lifeloom.services.memory.recall import recall
from lifeloom.services.review.queue import count_reviews
from lifeloom.services.search.filters import Query
from lifeloom.services.search.listing import Listing
from tests.agent.conftest import MAIL, calling
from tests.harness.servers import wait_until
from tests.harness.temporal import run_of
from tests.insights.conftest import NOON


def remember(life, *texts, **fields):
    ids = life.add(*texts, occurred_at=fields.pop("occurred_at", NOON))
    with life.transaction() as tx:
        for text, event_id in zip(texts, ids, strict=True):
            learn(tx, tx.need(Event, event_id), [Candidate(content=text, quote=text, **fields)])
    return ids


def memories(life, **wanted):
    with life.transaction() as tx:
        return views.list_memories(tx, views.Filter(**wanted), Paging(limit=200)).items


def test_short_term_memories_expire_and_unanswered_questions_stay(life, time_travel):
    remember(life, "Has a cold", short_term=True)
    remember(life, "May own a boat", confidence=0.3)
    time_travel.advance(days=3000)
    life.run("maintenance")
    assert [memory.content for memory in memories(life, history=True)] == ["May own a boat"]
    with life.transaction() as tx:
        assert (count_reviews(tx), len(Listing(tx, Query()).page(Paging()).items)) == (1, 2)


def test_over_a_hundred_weak_memories_merge_and_the_originals_stay(life, model, time_travel):
    sources = remember(life, *(f"Watched film number {n}" for n in range(99)), category="interest")
    remember(life, "Is allergic to peanuts", category="interest", standing="avoid")
    model.extract = lambda asked: {"impression": "Watches many films."}
    time_travel.advance(days=60)
    life.add("Something new")
    life.run("maintenance")
    assert len(memories(life)) == 100 and model.requests == []
    remember(life, "Took up rowing", category="interest")
    life.run("maintenance")
    impression, *rest = memories(life)
    assert (impression.content, len(rest), len(model.requests)) == ("Watches many films.", 71, 1)
    assert (
        "peanuts" not in model.requests[0].question and "rowing" not in model.requests[0].question
    )
    originals = memories(life, merged_into=impression.id)
    assert len(originals) == 30 and set(impression.event_ids) == {
        m.event_ids[0] for m in originals
    } <= set(sources)
    with life.transaction() as tx:
        assert originals[0].id in [
            each.memory.id for each in recall(tx, originals[0].content).relevant
        ]
        delete_event(tx, originals[0].event_ids[0])
    assert len(memories(life)) == 100 and impression.id not in [
        memory.id for memory in memories(life)
    ]


def test_retention_previews_then_deletes_and_spares_what_is_pinned(life, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    old = NOON - timedelta(days=100)
    pinned, cited, *_ = life.add("pinned", "cited", "a", "b", "c", occurred_at=old)
    remember(life, "Owned a moped", occurred_at=old)
    life.add("recent")
    with life.transaction() as tx:
        uploads.accept(tx, "old.txt", b"twelve bytes", old)
        tx.need(Event, pinned).pinned = True
        notes.add_note(tx, notes.Draft("note", "Keep", "", "", [cited])).pinned = True
    life.account.work("read")
    with life.transaction() as tx:
        preview = retention.preview(tx, 90)
        preferences.save(tx, retention.Retention(keep_days=90))
    assert (preview.events, preview.file_bytes, preview.memories, preview.notes) == (5, 12, 1, 0)
    life.run("maintenance")
    with life.transaction() as tx:
        assert {event.text for event in Listing(tx, Query()).page(Paging()).items} == {
            "pinned",
            "cited",
            "recent",
        }
    assert memories(life) == [] and len(life.feed()) == 1
    assert not any(life.account.app.files.owners(life.account.user_id, NOON + timedelta(days=9999)))


def test_maintenance_by_hand_keeps_the_checkpoint_of_a_waiting_request(person, model):
    person.use(model)
    person.ok(
        "PATCH", "/settings/agent", json={"smtp_url": "smtp://127.0.0.1:1", "smtp_from": "a@b.c"}
    )
    model.chat = calling(("send_email", MAIL))
    _, abandoned = (
        person.write("/chat", message="Can you write?")["approvals"][0] for _ in range(2)
    )
    name = f"approval-{abandoned['id']}"
    wait_until(lambda: (run := run_of(person.instance, name)) and "timer_started" in run.history)
    with person.transaction() as tx:
        tx.sql("DELETE FROM outbox WHERE subject = %s", abandoned["id"])
        tx.sql(
            "UPDATE approvals SET reported = true, status = 'rejected' WHERE id = %s",
            abandoned["id"],
        )
    assert person.read("/settings/retention") == {"keep_days": None}
    person.write("/runs/maintenance")
    assert person.settle()["failed"] == 0
    with person.transaction() as tx:
        assert tx.sql("SELECT count(*) FROM checkpoints").scalar() == 1
