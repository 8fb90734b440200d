"""No figure of the ledger lies in clear, also after an upgrade."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic_core import to_json

from lifeloom.features.backups import rotation
from lifeloom.features.backups.export_tables import table_files
from lifeloom.features.ledger import corrections
from lifeloom.services.events import stream
from tests.backups.conftest import as_superuser, everything
from tests.backups.test_stored_homes import holds
from tests.harness import released
from tests.ledger import keep_released_books
from tests.ledger.conftest import JOBS, Books
from tests.ledger.keep_released_books import BANK, keep, shown


def check_nothing_is_in_clear(app):
    tables = everything(app)
    rows = str([rows for name, rows in tables.items() if "ledger" in name or name == "outbox"])
    for secret in ("7654.32", "8765.43", ",-7654320,", "CNY", "travel", "dining", "Qwop"):
        assert secret not in rows
    with as_superuser(app) as connection:
        connection.execute("CHECKPOINT")
        files = "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class"
        for (content,) in connection.execute(f"{files} WHERE relname ~ 'ledger' AND relkind = 'r'"):
            assert b"travel" not in content and b"dining" not in content
        lengths = connection.execute("SELECT DISTINCT length(category) FROM ledger_budgets")
        assert len(lengths.fetchall()) == 1


def test_figures_are_sealed_and_exported_in_clear(machines):
    books = Books(machines.open(machines.bare("migrated", timezone=None)))
    keep(books)
    check_nothing_is_in_clear(books.account.app)
    with books.transaction() as tx:
        files = {name: b"".join(content).decode() for name, content in table_files(tx)}
    rows = csv.DictReader(io.StringIO(files["csv/ledger_entries.csv"]))
    as_csv = next(row for row in rows if row["merchant"] == "Qwop #1")
    as_json = next(
        r for r in json.loads(files["json/ledger_entries.json"]) if r["id"] == as_csv["\ufeffid"]
    )
    for row in (as_csv, as_json):
        assert [row[name] for name in ("day", "amount", "currency", "category")] == [
            *("2026-03-31", "7654.32", "CNY", "travel")
        ]
    budgets = json.loads(files["json/ledger_budgets.json"])
    assert [(b["category"], b["amounts"]) for b in budgets] == [
        (None, {"2026-03": "8765.43"}),
        ("travel", {"2026-03": "8765.43"}),
    ]


def kept_by_the_first_release(settings, folder, story):
    """Returns what that release shows."""
    if not released.is_known(released.FIRST_RELEASE):
        pytest.skip("needs the history")
    source = released.unpack(released.FIRST_RELEASE, folder)
    places = (settings.home, settings.key_file, settings.database_url.get_secret_value())
    script = Path(keep_released_books.__file__).read_text()
    for package in ("core.accounts", "features.ledger"):  # where that release had them
        script = script.replace(package, package.partition(".")[2])
    script = script.replace(".accounts import listing", " import reports as listing")
    script = script.replace("editing", "corrections")
    run = subprocess.run(
        [sys.executable, "-c", script, *places, story],
        cwd=source,
        env=os.environ | {"PYTHONPATH": str(source)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def test_the_first_releases_removals_and_doubts_are_kept(machines, tmp_path):
    settings = machines.bare(timezone=None)
    then = kept_by_the_first_release(settings, tmp_path, "leave_unsettled")
    assert [len(then[name]) for name in ("entries", "removed", "reviews")] == [3, 1, 1]
    books = Books(machines.open(settings))
    books.account.work(*JOBS)
    books.upload("Date,Description,Amount\n2026-03-03,Other,-1.00\n")  # matches those days again
    assert [each.merchant for each in books.entries(only="removed")] == ["Zebra"]
    assert books.spent("month")["2026-03"] == 9 + 31 + 1
    [doubt] = books.reviews()
    books.decide(doubt, "reject")
    assert books.spent("month")["2026-03"] == 9 + 31 + 31 + 1


def test_the_first_releases_books_are_sealed_whole(machines, tmp_path):
    settings = machines.bare(timezone=None)
    then = kept_by_the_first_release(settings, tmp_path, "keep")
    books = Books(machines.open(settings))
    check_nothing_is_in_clear(books.account.app)
    # A time that was stored with a mere UTC is put on the clock that the user has at the upgrade.
    cash = books.entries()[-1]
    assert cash.occurred_at.isoformat() == "2025-12-31T18:00:00-08:00"
    books.do(corrections.remove_entry, cash.id)

    with books.transaction() as tx:
        rotation.start(tx)
    books.account.work(rotation.KIND)
    books = Books(machines.open(settings))  # which has never seen the old key
    books.upload(BANK + "\n")
    books.do(stream.delete_upload, books.upload(BANK + "\n").id)
    now = json.loads(to_json(shown(books)))
    for one, other in zip(now["entries"], then.pop("entries"), strict=True):
        assert {name: one[name] for name in other} == other | {"account": one["account"]}
    # Each spelling of the card is now one account, and the statement has got its own.
    bank, card, _ = now["accounts"]
    [then_card] = then.pop("accounts")
    assert (bank["name"], bank["count"], card["numbers"]) == ("Bank account", 3, ["1356"])
    assert all(card[name] == then_card[name] for name in ("money_in", "money_out", "count"))
    then["csv"] = then["csv"].replace(then_card["name"], card["name"])
    now["csv"] = now["csv"].replace(bank["name"], "")
    then["removed"][0]["account"] = bank["name"]
    for name, value in then.items():
        assert holds(now[name], value), (name, now[name], value)
    books.upload("Date,Description,Amount\n2026-05-01,Qwop #2,-1.00\n")
    assert books.entries()[0].category == "travel"
