"""A long statement is booked in batches, and still whole or not at all."""

import random
from datetime import UTC, date, datetime, timedelta

import pytest

from lifeloom.core import failures
from lifeloom.core.errors import NotFoundError
from lifeloom.features.ledger import booking, budgets
from lifeloom.features.ledger.statements import blocks, imports, reader
from lifeloom.services.events import stream
from lifeloom.services.intake.uploads import accept
from lifeloom.services.intake.views import retry_upload, view_upload
from tests.harness import by_hand
from tests.ledger.conftest import JOBS

HEAD = "Date,Description,Amount\n"
STATEMENT = HEAD + "".join(f"2026-0{n}-02,Deli,-{n}.00\n" for n in range(1, 5))


@pytest.fixture
def before_batch(books, monkeypatch, time_travel):
    """Actions to take before a batch, by its number."""
    time_travel.moment = datetime(2026, 4, 20, tzinfo=UTC)
    actions, calls, book = {}, [], reader._book

    def interrupted(*arguments):
        calls.append(1)
        actions.get(len(calls), lambda: None)()
        return book(*arguments)

    monkeypatch.setattr(blocks, "ROWS_A_BATCH", 1)
    monkeypatch.setattr(reader, "_book", interrupted)
    books.hear("Card ending 1234 was charged $1.00 at DELI.", "2026-01-02 12:00")
    return actions


def crash():
    raise MemoryError


def interrupted_upload(books, before_batch):
    before_batch[3] = crash
    with pytest.raises(MemoryError):
        books.upload(STATEMENT)
    [task] = by_hand.due(books.account.app, books.account.user_id, "read")
    assert books.spent() == {"USD": 3}
    return task


def test_messages_are_taken_between_batches(books, before_batch):
    def hear():
        books.account.work = lambda *kinds: None
        books.hear("Card ending 1234 was charged $4.00 at DELI.", "2026-04-02 12:00")
        del books.account.work

    before_batch[3] = hear  # it would wait for ever if the import held the lock
    books.upload(STATEMENT)
    assert [len(each.sources) for each in books.entries()] == [2, 1, 1, 2]


def test_an_interrupted_import_goes_on_and_repeats_nothing(books, before_batch):
    task = interrupted_upload(books, before_batch)
    books.account.work(*JOBS)
    view = books.ask(imports.view_import, task.subject)
    assert (view.state, view.rows, view.known, books.spent()) == ("done", 4, 1, {"USD": 10})


def test_an_import_that_fails_for_good_leaves_nothing(books, before_batch):
    books.do(budgets.set_budget, budgets.NewBudget(amount=1))
    task = interrupted_upload(books, before_batch)
    books.account.work(booking.WATCH_KIND)
    books.do(failures.record, [task], killed_worker=True)
    assert ([len(each.sources) for each in books.entries()], books.notes()) == ([1], [])
    assert books.ask(view_upload, task.subject).event_ids == []
    assert "memory" in books.ask(imports.view_import, task.subject).error
    books.do(retry_upload, task.subject)
    assert (books.spent(), len(books.notes())) == ({"USD": 10}, 1)


def test_undoing_an_import_stops_it(books, before_batch):
    upload_id = books.ask(accept, "a.csv", STATEMENT.encode()).id
    before_batch[3] = lambda: books.ask(stream.delete_upload, upload_id)
    books.account.work(*JOBS)
    assert books.spent() == {"USD": 1}
    with pytest.raises(NotFoundError):
        books.ask(imports.view_import, upload_id)


def test_matching_near_a_change_gives_what_matching_everything_does(books):
    chance, first, arrivals = random.Random(3), date(2026, 1, 1), []
    days = sorted(chance.sample(range(90), 24))
    for day in days:
        arrivals.append(datetime.combine(first + timedelta(day), datetime.min.time(), UTC))
    for part in range(4):
        posted = (first + timedelta(day + chance.randrange(3)) for day in days[part * 6 :][:6])
        arrivals.append(
            "Posted Date,Description,Amount\n" + "".join(f"{d},DELI,-3.00\n" for d in posted)
        )
    chance.shuffle(arrivals)
    for each in arrivals:
        if isinstance(each, str):
            books.upload(each)
        else:
            books.hear("Card ending 1234 was charged $3.00 at DELI.", each + timedelta(hours=9))
    before = books.entries()
    seen_by = {tuple(sorted({source.channel for source in each.sources})) for each in before}
    assert ("statement", "text") in seen_by
    assert all([source.channel for source in each.sources].count("text") < 2 for each in before)
    books.do(booking.regroup, [each.id for each in before])
    assert books.entries() == before
