import csv
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from lifeloom.core import outbox
from lifeloom.core.paging import Paging
from lifeloom.features.ledger import entries, reports
from lifeloom.services.events.stream import Draft
from lifeloom.services.feed import notes
from lifeloom.services.intake.uploads import accept
from lifeloom.services.intake.views import view_upload
from lifeloom.services.review import queue
from lifeloom.services.search.index import record

JOBS = ("open_accounts", "read", "find_payments", "restate_entries", "watch_money")
ALIPAY = (
    "交易时间,交易分类,交易对方,对方账号,商品说明,收/支,金额,"
    "收/付款方式,交易状态,交易订单号,商家订单号\n"
)


def labelled_texts():
    with (Path(__file__).parent / "texts.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row | {"text": row["text"].replace("\\n", "\n")} for row in rows]


def alipay(*rows):
    """Each row: the time, the merchant, the direction, the amount, the status, the order."""
    return ALIPAY + "\n".join(
        f"{when},,{merchant},/,,{way},{amount},招商银行(1356),{status},9{order}{len(status)}{len(way)},{order}"
        for when, merchant, way, amount, status, order in rows
    )


class Books:
    """One user's ledger, with its jobs run by hand."""

    def __init__(self, account):
        self.account, self.transaction = account, account.transaction

    def do(self, action, *arguments, **options):
        with self.transaction() as tx:
            result = action(tx, *arguments, **options)
        self.account.work(*JOBS)
        return result

    def ask(self, action, *arguments):
        with self.transaction() as tx:
            return action(tx, *arguments)

    def upload(self, data, name="statement.csv", password=None):
        data = data.encode() if isinstance(data, str) else data
        return self.ask(view_upload, self.do(accept, name, data, password=password).id)

    def hear(self, text, at="2026-03-02 12:00", author="95555", kind="message", title=""):
        moment = datetime.fromisoformat(at).replace(tzinfo=UTC) if isinstance(at, str) else at
        fields = {"kind": kind, "text": text, "title": title, "author": author}

        def receive(tx):
            draft = Draft(
                source="phone", external_id=uuid.uuid4().hex, occurred_at=moment, **fields
            )
            ids = record(tx, [draft]).ids
            outbox.enqueue(tx, "find_payments", ids)
            return ids[0]

        return self.do(receive)

    def entries(self, **wanted):
        return self.ask(entries.list_entries, entries.Filter(**wanted), Paging(limit=200)).items

    def spent(self, by=None, **wanted):
        sums = self.ask(reports.sums, entries.Filter(**wanted), by)
        return {(each.key or each.currency): Decimal(each.spent) for each in sums}

    def reviews(self):
        return self.ask(queue.list_reviews, Paging()).items

    def decide(self, review, decision, content=None):
        self.do(queue.decide, review.id, decision, content)

    def notes(self):
        return [note.title for note in self.ask(notes.list_notes, Paging()).items]


@pytest.fixture
def books(account):
    return Books(account)
