"""Gives a user something of every feature, and says what a user holds."""

from datetime import timedelta

from sqlmodel import SQLModel

from lifeloom.core import clock
from lifeloom.core.columns import SealedDate, SealedNumber, new_id
from lifeloom.core.tables import user_tables
from lifeloom.features.chat_apps.models import Bot
from tests.agent.conftest import MAIL, calling
from tests.calendar.conftest import ics, vevent
from tests.pictures import screenshot

COMMON = "orchard"  # in everyone's texts, so that a search for it could find anyone's
NAME = "steps"  # of a metric, and of each user's webhook and skill

_COLUMNS = """
    SELECT attname, atttypid::regtype::text FROM pg_attribute WHERE attrelid = %s::regclass
    AND attnum > 0 AND attnotnull AND NOT atthasdef AND attidentity = '' AND NOT attisdropped
"""
_KEYS = """
    SELECT confrelid::regclass::text, own.attname, parent.attname
    FROM pg_constraint, unnest(conkey, confkey) AS pair (mine, theirs),
         pg_attribute own, pg_attribute parent
    WHERE contype = 'f' AND conrelid = %s::regclass
    AND (own.attrelid, own.attnum) = (conrelid, mine)
    AND (parent.attrelid, parent.attnum) = (confrelid, theirs)
"""


def use_features(user, model, word):
    """Through the API. Every text has `word` in it."""
    text, now = f"{COMMON} {word}", clock.now()
    user.use(model)
    statement = f"Date,Payee,Amount\n{now:%Y-%m-%d},{text},-12.50\n"
    mail = f"From: ann@example.com\nTo: me@example.com\nSubject: {text}\n\n{text}"
    for name, data in (
        (f"{word}.png", screenshot([word], (300, 200))),
        ("note.md", f"# {text}\n\n{text}"),
        ("bank.csv", statement),
        ("mail.eml", mail),
        ("work.ics", ics(vevent(title=text, start=f"DTSTART:{now + timedelta(1):%Y%m%dT%H%M%SZ}"))),
    ):
        user.ok("POST", "/uploads", files={"file": (name, data)})
    child = user.ok("POST", "/profiles", json={"name": text})["id"]
    smtp = {"smtp_url": f"smtp://me:{word}@127.0.0.1:1", "smtp_from": f"{word}@example.com"}
    user.ok("PATCH", "/settings/agent", json=smtp)
    model.chat = lambda asked: f"{text}\n\n{text}"
    for path, body in {
        "/todos": {"title": text, "due_at": (now + timedelta(hours=2)).isoformat()},
        "/memories": {"content": text, "entities": [{"name": word, "type": "place"}]},
        "/calendar/appointments": {"title": text, "start": (now + timedelta(1)).isoformat()},
        "/ledger/entries": {"amount": "5", "merchant": text},
        "/ledger/categories": {"name": word},
        "/ledger/budgets": {"amount": "100"},
        "/health/logs": {"kind": "meal", "text": text},
        "/phone/messages": {"from": word, "text": text},
        "/phones": {"name": text},
        "/devices": {"device_id": COMMON, "token": word, "name": text},
        "/webhooks": {"name": NAME, "url": f"{model.origin}/{word}", "description": text},
        "/skills": {"name": NAME, "instructions": text},
        f"/profiles/{child}/stories": {},
    }.items():
        user.ok("POST", path, json=body)
    model.chat = calling(("create_todo", {"title": text}), ("send_email", MAIL | {"body": text}))
    assert user.ok("POST", "/chat", json={"message": text})["approvals"]
    model.chat = lambda asked: "OK."
    user.work()
    # Until the next work is done, it is a change to its month's subtotals.
    user.ok("POST", "/ledger/entries", json={"amount": "6", "merchant": text})


def add_bot(user, word):
    """Its name is for all to see, since the owner's bots serve everyone."""
    secrets = {"kind": "slack", "bot_token": f"xoxb-{word}", "app_token": f"xapp-{word}"}
    with user.transaction() as tx:
        bot = Bot(
            user_id=tx.user_id,
            kind="slack",
            identity=tx.user_id,
            name="Family",
            credentials=secrets,
            state_since=clock.now(),
        )
        tx.add(bot)
    return str(bot.id)


def tables_of(tx):
    return [table for table in user_tables(tx.driver()) if "user_id" in table.columns]


def fill_other_tables(user, word):
    """A made-up row in each table that is still empty, so that a new table is covered too."""
    with user.transaction() as tx:
        plain = {
            "bytea": tx.app.keyring.seal(f'"{COMMON} {word}"'.encode()),
            "boolean": False,
            "text": COMMON,
            "halfvec": "[1]",
            "date": clock.now().date(),
            "timestamp with time zone": clock.now(),
        }

        def fill(table):
            if tx.sql(f"SELECT FROM {table} LIMIT 1").rowcount:
                return
            row = {
                name: new_id()
                if kind == "uuid"
                else "{}"
                if "[]" in kind
                else plain.get(kind, tx.user_id)
                for name, kind in tx.sql(_COLUMNS, table)
            }
            row |= _sealed_figures(tx, table, row)
            for parent, own, theirs in tx.sql(_KEYS, table).all():
                if own in row:
                    fill(parent)
                    row[own] = tx.sql(f"SELECT {theirs} FROM {parent} LIMIT 1").scalar()
            if table.startswith("checkpoint"):
                row["thread_id"] = tx.sql("SELECT id::text FROM messages LIMIT 1").scalar()
            names, places = ", ".join(f'"{name}"' for name in row), ", ".join(["%s"] * len(row))
            tx.sql(f"INSERT INTO {table} ({names}) VALUES ({places})", *row.values())

        for table in tables_of(tx):
            fill(table.name)


def _sealed_figures(tx, table, names):
    """These columns hold bytes like any sealed one, but cannot open a text."""
    figures = {SealedNumber: 1.0, SealedDate: clock.now().date()}
    model = SQLModel.metadata.tables.get(table)
    return {
        column.name: column.type.process_bind_param(figure, tx.app.engine.dialect)
        for column in (() if model is None else model.columns)
        if column.name in names and (figure := figures.get(type(column.type)))
    }


def ids_of(user):
    """By table."""
    with user.transaction() as tx:
        return {
            table.name: list(tx.sql(f"SELECT id::text FROM {table.name} ORDER BY id").scalars())
            for table in tables_of(tx)
            if table.columns.get("id") == "uuid"
        }


def references_of(user):
    """Every id that a foreign key of theirs names. The check of such a key sees all users' rows."""
    with user.transaction() as tx:
        return {
            value: f"{table.name}.{own}"
            for table in tables_of(tx)
            for _, own, _ in tx.sql(_KEYS, table.name).all()
            for value in tx.sql(f"SELECT {own}::text FROM {table.name}").scalars()
        }


def everything_of(user):
    with user.transaction() as tx:
        rows = {
            name: sorted(tx.sql(f"SELECT whole::text FROM {name} whole").scalars())
            for name in ("users", *(table.name for table in tables_of(tx)))
        }
    return rows | {"files": list(user.app.files.storage.list(str(user.user_id)))}
