"""Feeds damaged input to each of our parsers, and on through the work that follows from it.

Only a `LifeloomError` may come of it: an error that tells the user what is wrong.
"""

import contextlib
import json
import random
import time
from datetime import UTC, datetime
from itertools import islice

from pydantic import ValidationError
from sqlmodel import select

from lifeloom.core import clock, outbox
from lifeloom.core.errors import LifeloomError
from lifeloom.core.jobs import jobs
from lifeloom.core.logs import describe
from lifeloom.features.calendar import occurrences
from lifeloom.features.phone.formats import PhoneMessage
from lifeloom.features.phone.messages import receive
from lifeloom.services.events.stream import delete_upload
from lifeloom.services.intake import uploads
from tests.harness import by_hand
from tests.harness.instance import SHARED
from tests.proofs import samples
from tests.proofs.mutations import mutated

SLOW_SECONDS = 5  # of CPU, for a file of a few kilobytes
MAX_SAMPLE_BYTES = 40_000
_YEARS = datetime(2015, 1, 1, tzinfo=UTC), datetime(2030, 1, 1, tzinfo=UTC)


def _work(account):
    """Like the worker, except that what a job raises comes through."""
    for _ in range(3):
        with account.transaction() as tx:
            due = tx.exec(select(outbox.Task).where(outbox.Task.due_at <= clock.now())).all()
            skipped = [task for task in due if task.kind == "embed" or jobs()[task.kind].hold(tx)]
            outbox.finish(tx, skipped)
        for task in due:
            if task not in skipped:
                by_hand.run(account.app, [task])


def upload(account, name, data):
    with account.transaction() as tx:
        upload_id = uploads.accept(tx, name, data).id
    try:
        _work(account)
        with account.transaction() as tx:
            list(islice(occurrences.in_order(tx, *_YEARS), 100))
    finally:
        with account.transaction() as tx:
            delete_upload(tx, upload_id)
            tx.sql("DELETE FROM outbox; DELETE FROM failures")


def phone(account, name, data):
    try:
        message = PhoneMessage.model_validate(json.loads(data.decode(errors="replace")))
    except (ValidationError, ValueError) as error:
        raise LifeloomError("refused") from error
    with account.transaction() as tx:
        receive(tx, message)
    _work(account)


def payment(account, name, data):
    from lifeloom.features.ledger.texts.rules import read_text

    read_text(data.decode(errors="replace"), clock.now(), "CNY")


def note(account, name, data):
    from lifeloom.features.vault.markdown import read_note

    read_note(name, data)


def _public(folder):
    paths = sorted((SHARED / "samples" / folder).glob("*"))
    wanted = (p for p in paths if p.stem not in ("SOURCES", "expected", "index"))
    return [(p.name, p.read_bytes()) for p in wanted if p.stat().st_size < MAX_SAMPLE_BYTES]


def _public_texts():
    lines = (line for _, data in _public("sms") for line in data.splitlines())
    return [("text", json.loads(line)["text"].encode()) for line in lines]


def _own(**makers):
    return [(name.replace("_", "."), make("Corner")) for name, make in makers.items()]


def _zip_of(name, make):
    return lambda word: samples.zipped({name: make(word)})


# For each: what takes the input, our own seeds, and public seeds.
TARGETS = {
    "mail": (upload, _own(a_eml=samples.mail, a_mbox=samples.mailbox), lambda: _public("mail")),
    "calendars": (
        upload,
        _own(a_ics=samples.calendar, a_zip=_zip_of("a.ics", samples.calendar)),
        lambda: _public("calendar"),
    ),
    "statements": (
        upload,
        _own(a_csv=samples.statement, a_zip=_zip_of("a.csv", samples.statement)),
        lambda: _public("bills"),
    ),
    "health files": (
        upload,
        _own(
            export_xml=samples.apple_health,
            auto_json=samples.auto_export,
            export_zip=_zip_of("apple_health_export/export.xml", samples.apple_health),
        ),
        lambda: _public("garmin"),
    ),
    "phone formats": (phone, _own(message=samples.phone_message), list),
    "payment texts": (payment, _own(text=samples.payment_text), _public_texts),
    "notes": (note, _own(plan_md=samples.note), list),
}


def cases(target, numbers, *, with_public=False):
    """Each is its number, a file name and the content."""
    _, own, public = TARGETS[target]
    pools = [own, *filter(None, [public() if with_public else []])]
    for number in numbers:
        chance = random.Random(f"{target} {number}")
        name, data = chance.choice(chance.choice(pools))
        yield number, name, mutated(data, chance)


def outcome(account, target, name, data):
    """`read`, `refused`, or a fault."""
    started, result = time.process_time(), "refused"
    try:
        with contextlib.suppress(LifeloomError):
            TARGETS[target][0](account, name, data)
            result = "read"
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # noqa: BLE001 - a panic in Rust is no `Exception`
        return describe(error)
    return "too slow" if time.process_time() - started > SLOW_SECONDS else result
