"""Which tasks get a workflow, and in what order."""

import contextlib
from datetime import timedelta
from uuid import uuid4

import psycopg

from lifeloom.core import admission, clock, outbox
from lifeloom.core.announcements import WORKER
from lifeloom.core.outbox import Urgency
from lifeloom.features.mail import reader
from lifeloom.services.intake import reading, uploads, views
from tests.harness import by_hand
from tests.pictures import screenshot
from tests.proofs import samples


def admit(account, gathering=None):
    with account.transaction() as tx:
        return admission.admit(tx, gathering or {})


def started(account):
    return [start.subjects for start in admit(account).starts]


def enqueue(account, kind, count, **options):
    subjects = [uuid4() for _ in range(count)]
    with account.transaction() as tx:
        outbox.enqueue(tx, kind, subjects, **options)
    return subjects


def upload(account, name, data):
    with account.transaction() as tx:
        return uploads.accept(tx, name, data).id


def test_a_note_and_what_someone_looks_at_pass_an_import_of_any_size(account):
    bulk = enqueue(account, "read", 10_000, urgency=Urgency.BULK)
    assert started(account) == [[bulk[0]], [bulk[1]]]
    images = [upload(account, "s.png", screenshot([str(n)], (90, 40))) for n in range(5)]
    boxes = [upload(account, "m.mbox", samples.mailbox(f"w{n}", 1)) for n in range(3)]
    assert started(account) == [[each] for each in (*boxes[:2], *images[:2])]
    assert started(account) == []
    note = upload(account, "note.txt", b"Buy milk")
    with account.transaction() as tx:
        views.watch_upload(tx, images[4])
    assert started(account) == [[images[4]], [note]]


def test_one_user_cannot_fill_a_worker_with_analyses(account, model):
    account.use(model)
    for urgency, places in ((Urgency.BULK, 8), (Urgency.USUAL, 2), (Urgency.AWAITED, 4)):
        enqueue(account, "analyse", 20, urgency=urgency)
        assert len(started(account)) == places


def test_an_analysis_that_waits_for_a_model_stays_bulk(account, model):
    with account.transaction() as tx:
        uploads.accept(tx, "s.png", screenshot(["a"], (90, 40)), is_bulk=True)
    account.work("read", "embed")
    account.use(model)
    assert [(s.job.kind, s.urgency) for s in admit(account).starts] == [("analyse", Urgency.BULK)]


def test_the_newest_note_goes_first(account):
    notes = [upload(account, "note.txt", b"Note %d" % n) for n in range(5)]
    assert started(account) == [[notes[4]], [notes[3]]]


def test_places_grow_with_the_workers_unless_there_is_one(account):
    enqueue(account, "read", 20)
    enqueue(account, "backup", 2)
    with contextlib.ExitStack() as workers:
        for _ in range(3):
            connection = psycopg.connect(account.app.database_url, application_name=WORKER)
            workers.enter_context(connection)
        assert [start.job.kind for start in admit(account).starts] == ["backup", *["read"] * 6]


def test_a_trickle_gathers_and_a_full_batch_does_not_wait(account):
    gathering = {"find_payments": clock.now() + timedelta(minutes=1)}
    subjects = enqueue(account, "find_payments", 199)
    waiting = admit(account, gathering)
    assert waiting.starts == [] and waiting.again_at
    subjects += enqueue(account, "find_payments", 2)
    assert [start.subjects for start in admit(account, gathering).starts] == [subjects[:200]]


def test_later_and_held_work_waits_but_a_timer_starts_at_once(account):
    later = clock.now() + timedelta(hours=1)
    enqueue(account, "push", 1, due_at=later)
    enqueue(account, "analyse", 1)  # with no model
    reminders = enqueue(account, "remind", 1, due_at=later)
    assert started(account) == [reminders]
    assert admit(account) == admission.Round([], later)


def test_a_task_renewed_in_flight_runs_again_only_after_that_workflow(account, time_travel):
    subjects = enqueue(account, "watch_money", 1)
    [first] = admit(account).starts
    with account.transaction() as tx:
        tasks = outbox.held(tx, first.workflow_id, "watch_money")
        outbox.enqueue(tx, "watch_money", subjects)
    assert started(account) == []
    with account.transaction() as tx:
        assert not outbox.finish(tx, tasks)
        outbox.release(tx, first.workflow_id, tasks)
    time_travel.advance(seconds=1)
    assert started(account) == [subjects]


def test_an_import_goes_on_from_its_place(account, monkeypatch):
    monkeypatch.setattr(reader, "TURN_SECONDS", 0)
    monkeypatch.setattr(reader, "BATCH_MAILS", 2)
    parsed, parse = [], reader.parse
    monkeypatch.setattr(reader, "parse", lambda raw: parsed.append(raw) or parse(raw))
    upload_id = upload(account, "m.mbox", samples.mailbox("old", 5))
    tasks = by_hand.due(account.app, account.user_id, "import")
    assert [reading.read_some(account.app, tasks) for _ in range(3)] == [False, False, True]
    with account.transaction() as tx:
        view = views.view_upload(tx, upload_id)
    assert (view.status, len(view.event_ids), len(set(parsed)), len(parsed)) == ("done", 5, 5, 5)
