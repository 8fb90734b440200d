"""The ledger: merging a shuffled year, and importing a large statement.

python -m benchmarks.ledger [year] [import] [dense] [ROWS...]

`import` spreads the rows over four years; `dense` puts them in one year, and then in one month.
"""

import csv
import io
import random
import statistics
import sys
import tempfile
import time
import uuid
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import batched
from pathlib import Path

from sqlmodel import select

from benchmarks.measure import milliseconds, report, spread
from lifeloom.core.database import connect_as_given
from lifeloom.features.ledger import editing
from lifeloom.features.ledger.models import Evidence
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.services.review.queue import count_reviews
from tests.harness.instance import LEAN, Instance
from tests.ledger import year
from tests.ledger.conftest import ALIPAY

HEADINGS = ALIPAY.strip()


def wallet_row(at, shop, amount, card, number):
    return (
        f"{at:%Y-%m-%d %H:%M:%S},日用百货,{shop},/,订单{number % 977}号商品,支出,{amount},"
        f"招商银行({card}),交易成功,2025{number:024},T{number:018}"
    )


def message(p, channel):
    heard = p.at + p.delay
    forms = {
        "text": ("message", "95555", "", heard),
        "notification": ("notification", "Alipay", "交易提醒", heard),
        "mail": ("mail", f"{p.shop} <bill@example.com>", "支付成功", p.at + 4 * p.delay),
    }
    texts = {
        "text": f"您账户{p.card}于{p.at:%m月%d日%H:%M}在支付宝-{p.company}快捷支付{p.amount}元",
        "notification": f"你有一笔{p.amount}元的支出，点击领取积分。",
        "mail": f"感谢惠顾。实付金额：¥{p.amount}",
    }
    kind, author, title, moment = forms[channel]
    fields = {"kind": kind, "author": author, "title": title, "text": texts[channel]}
    return {
        "source": "phone",
        "external_id": f"{channel} {p.number}",
        "occurred_at": moment.isoformat(),
        **fields,
    }


def statements(bought, bank_has_times):
    """A file for each month, from the wallet and from each card's bank."""
    files = defaultdict(list)
    for p in bought:
        if "wallet" in p.channels:
            files[HEADINGS, p.at.month].append(wallet_row(p.at, p.shop, p.amount, p.card, p.number))
        when = f"{p.at:%Y-%m-%d %H:%M:%S}" if bank_has_times else p.at.date()
        head = f"卡号: ****{p.card}\n交易日期,交易金额,对方户名,摘要"
        files[head, p.at.month].append(f"{when},-{p.amount},{p.company},消费 #{p.number}")
    return ["\n".join([head, *rows]).encode() for (head, _), rows in files.items()]


def a_year(instance, bank_has_times):
    bought, chance, person = year.purchases(7), random.Random(7), instance.new_person()
    messages = [message(p, c) for p in bought for c in p.channels if c not in ("wallet", "bank")]
    chance.shuffle(messages)
    arrivals, numbers = [*batched(messages, 100), *statements(bought, bank_has_times)], {}
    chance.shuffle(arrivals)
    for each in arrivals:
        if isinstance(each, bytes):
            person.upload(each, "statement.csv")
        else:
            ids = person.write("/events", events=each)["ids"]
            numbers |= {i: int(m["external_id"].split()[1]) for i, m in zip(ids, each, strict=True)}
    assert not person.settle(300)["failed"]
    groups = defaultdict(list)
    with person.transaction() as tx:
        for row in tx.exec(select(Evidence)):
            seen = Sighting.unpacked(row.sighting)
            stated = seen.order[1:] or seen.note.partition("#")[2]
            groups[row.entry_id].append(int(stated) if stated else numbers[str(row.event_id)])
        questions = count_reviews(tx)
    wrong, share = year.score(list(groups.values()), bought)
    rows = "times" if bank_has_times else "days only"
    name = f"A year of {len(bought)} purchases, bank rows with {rows}"
    report(f"{name}, wrong merges", wrong, "0", wrong == 0)
    report(
        f"{name}, true matches made", f"{share:.2%}, {questions} questions", "98%", share >= 0.98
    )


def large_statement(rows, days=1460):
    chance, start = random.Random(rows), datetime(2026, 1, 1, tzinfo=UTC) - timedelta(days)
    shops = [f"{shop}{branch}店" for shop, *_ in year.SHOPS for branch in range(250)]
    lines = (
        wallet_row(
            start + timedelta(days=days * n / rows, seconds=1),
            chance.choice(shops),
            Decimal(chance.randrange(100, 30_000)) / 100,
            chance.choice(year.CARDS),
            n,
        )
        for n in range(rows)
    )
    return "\n".join([HEADINGS, *lines]).encode("gb18030")


def baseline(instance, data, by_copy):
    """Seconds to parse the file and insert its rows into a plain table with a primary key."""
    with connect_as_given(instance.superuser_url()) as connection:
        texts = ", ".join(f"c{n} text" for n in range(9))
        connection.execute(
            f"CREATE TABLE plain (id uuid PRIMARY KEY, at timestamp, amount numeric, {texts})"
        )
        started = time.perf_counter()
        _, *lines = csv.reader(io.StringIO(data.decode("gb18030")))
        rows = [
            (uuid.uuid4(), datetime.fromisoformat(r[0]), Decimal(r[6]), *r[1:6], *r[7:])
            for r in lines
        ]
        with connection.transaction(), connection.cursor() as cursor:
            if by_copy:
                with cursor.copy("COPY plain FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
            else:
                cursor.executemany(f"INSERT INTO plain VALUES ({', '.join(['%s'] * 12)})", rows)
        seconds = time.perf_counter() - started
        connection.execute("DROP TABLE plain")
    return seconds


def wait_for_the_lock(person):
    with person.transaction() as tx:
        tx.lock_events()


def an_import(instance, rows, days=1460):
    data, person = large_statement(rows, days), instance.new_person()
    started = time.perf_counter()
    upload_id = person.upload(data, "statement.csv")
    waits = [0.0]
    while (status := person.read(f"/uploads/{upload_id}")["status"]) == "pending":
        waits.append(milliseconds(lambda: wait_for_the_lock(person)))
        time.sleep(0.1)
    seconds = time.perf_counter() - started
    assert (status, person.read(f"/ledger/imports/{upload_id}")["rows"]) == ("done", rows)
    person.settle()
    report(
        f"Import of {rows:,} rows in {days} days",
        f"{seconds:.1f} s, {seconds / rows * 1e6:.0f} µs a row",
    )
    report("  the longest that a new event would have waited", f"{max(waits):.0f} ms")
    for name, by_copy in (("batched INSERT", False), ("COPY", True)) if days > 365 else ():
        plain = statistics.median(baseline(instance, data, by_copy) for _ in range(3))
        figure = f"{seconds / plain:.1f} times its {plain:.2f} s"
        report(f"  against parsing and {name}", figure, "10 times", seconds <= 10 * plain)
    for path, query in (
        ("/api/v1/ledger/report", {"month": "2025-12"}),
        ("/ledger/report", {"month": "2025-12"}),
        ("/ledger", {}),
        ("/api/v1/ledger/entries", {}),
        ("/api/v1/ledger/entries", {"q": "瑞幸"}),
        ("/api/v1/ledger/entries", {"q": "nowhere"}),
        ("/api/v1/ledger/entries", {"category": "insurance"}),
        ("/api/v1/ledger/sums", {"by": "category"}),
        ("/api/v1/ledger/sums", {"by": "merchant"}),
        ("/api/v1/ledger/sums", {"q": "瑞幸"}),
        ("/api/v1/ledger/recurring", {}),
    ):
        ask = partial(person.get, f"{instance.url}{path}", params=query)
        assert ask().status_code == 200
        report(f"  GET {path} {query}", spread([milliseconds(ask) for _ in range(5)]))
    [last] = person.read("/ledger/entries", limit=1)["items"]
    ask = partial(person.read, "/ledger/report", month="2025-12")
    with person.transaction() as tx:  # with no job to make the subtotals again
        editing.change_entry(tx, uuid.UUID(last["id"]), editing.Changes(amount=Decimal(1)))
        tx.sql("DELETE FROM outbox WHERE kind = 'watch_money'")
    report("  the report just after an edit", spread([milliseconds(ask) for _ in range(5)]))
    with person.transaction() as tx:
        clear = "UPDATE ledger_months SET by_account = NULL, by_day = NULL, by_merchant = NULL"
        tx.sql(f"{clear} WHERE month = '2025-12-01'")
    times = [milliseconds(ask) for _ in range(3)]
    report("  just after a deletion or a large change in its month", spread(times))
    undoing = milliseconds(lambda: person.ok("DELETE", f"/ledger/imports/{upload_id}"))
    report("  undoing it", f"{undoing / 1000:.1f} s")


def main(arguments):
    sizes = [int(each) for each in arguments if each.isdigit()] or [5000, 50_000]
    parts = {"year", "import", "dense"} & set(arguments) or {"year", "import", "dense"}
    with (
        tempfile.TemporaryDirectory() as folder,
        Instance(Path(folder), TIMEZONE="UTC", **LEAN) as instance,
    ):
        for rows in sizes if "import" in parts else ():
            an_import(instance, rows)
        for days in (365, 31) if "dense" in parts else ():
            an_import(instance, sizes[-1], days)
        for bank_has_times in (True, False) if "year" in parts else ():
            a_year(instance, bank_has_times)


if __name__ == "__main__":
    main(sys.argv[1:])
