"""Fills an account with years of a busy, seeded life, through the API."""

import json
import random
from datetime import timedelta
from itertools import batched

from benchmarks.agenda import calendar
from benchmarks.memory_recall_distractors import distractors
from benchmarks.search_corpus import documents
from lifeloom.core import clock
from lifeloom.services.feed import notes
from tests.agent.conftest import MAIL, calling
from tests.ledger.year import SHOPS
from tests.pictures import screenshot
from tests.sources.conftest import letter

A_YEAR = {
    "messages": 8000,
    "mails": 1000,
    "screenshots": 100,
    "payments": 1500,
    "appointments": 500,
    "days of health": 365,
    "health logs": 100,
    "memories": 200,
    "to-dos": 100,
    "feed notes": 400,
    "chat turns": 60,
    "approvals": 5,
    "stories": 20,
}
STORY = "The otter\n\nAn otter sailed past the lantern.\n\nThen it slept under the bridge."


class Life:
    def __init__(self, person, model, years):
        self.person, self.model, self.years = person, model, years
        self.chance, self.now = random.Random(years), clock.now().replace(microsecond=0)

    def moments(self, of):
        """Evenly spread, oldest first, up to now."""
        count = A_YEAR[of] * self.years
        return [self.now - timedelta(365 * n / A_YEAR[of]) for n in range(count, 0, -1)]

    def live(self):
        for part in (self.texts, self.money, self.plans, self.health):
            part()
        self.person.settle(1800)
        self.person.use(self.model)
        for part in (self.pictures, self.memories, self.feed, self.talks, self.stories):
            part()
        assert not self.person.settle(1800)["failed"]

    def texts(self):
        moments = self.moments("messages")
        events = (
            event | {"occurred_at": moment.isoformat()}
            for event, moment in zip(documents(len(moments)), moments, strict=True)
        )
        for batch in batched(events, 1000):
            self.person.write("/events", events=batch)
        moments = self.moments("mails")
        mails = (
            b"From mei@example.org Sun Mar  1 09:00:00 2026\n"
            + letter(event["text"][:30], f"{event['text']}\n" * 10, moment)
            for event, moment in zip(documents(len(moments)), moments, strict=True)
        )
        self.person.upload(b"\n".join(mails), "mail.mbox")

    def money(self):
        shops = [f"{shop}{branch}店" for shop, *_ in SHOPS for branch in range(20)]
        rows = [
            f"{at:%Y-%m-%d %H:%M},{self.chance.choice(shops)},-{self.chance.uniform(1, 300):.2f}"
            for at in self.moments("payments")
        ]
        for month in batched(rows, A_YEAR["payments"] // 12):
            lines = ["Date,Description,Amount,Currency", *(f"{row},CNY" for row in month)]
            self.person.upload("\n".join(lines).encode(), "statement.csv")
        self.person.write("/ledger/budgets", amount="20000", currency="CNY")

    def plans(self):
        days = 365 * self.years
        first = self.now.date() - timedelta(days - 60)
        self.person.upload(calendar(A_YEAR["appointments"] * self.years, first, days), "all.ics")
        for number in range(A_YEAR["to-dos"] * self.years):
            todo = self.person.write("/todos", title=f"Errand {number}")
            if number % 20:
                self.person.ok("PATCH", f"/todos/{todo['id']}", json={"done": True})

    def health(self):
        days = [f"{at:%Y-%m-%d}" for at in self.moments("days of health")]
        metrics = [
            {"name": name, "units": units}
            | {"data": [{"date": f"{day} 08:00:00 +0000", key: value} for day in days]}
            for name, units, key, value in (
                ("step_count", "count", "qty", 8600),
                ("sleep_analysis", "hr", "totalSleep", 7.2),
                ("resting_heart_rate", "count/min", "qty", 57),
                ("weight_body_mass", "kg", "qty", 68),
            )
        ]
        runs = [
            {"name": "Running", "start": f"{day} 07:00:00 +0000", "end": f"{day} 07:34:00 +0000"}
            for day in days[::3]
        ]
        data = {"data": {"metrics": metrics, "workouts": runs}}
        self.person.upload(json.dumps(data).encode(), "HealthAutoExport.json")
        for at in self.moments("health logs"):
            self.person.write("/health/logs", kind="meal", text="Rice", occurred_at=at.isoformat())

    def pictures(self):
        for at in self.moments("screenshots"):
            self.person.upload(screenshot([str(at)], (200, 400)), f"{at:%Y%m%d_%H%M%S}.png")

    def memories(self):
        for number, text in enumerate(distractors(A_YEAR["memories"] * self.years)):
            name = f"Club {number % (20 * self.years)}"
            self.person.write("/memories", content=f"{text} ({name})", entities=[{"name": name}])

    def feed(self):
        """Written directly: the hourly run would need years to write them."""
        cited = [event["id"] for event in self.person.items("/events", limit=3)]
        with self.person.transaction() as tx:
            for at in self.moments("feed notes"):
                draft = notes.Draft("insight", f"Seen on {at:%F}", "A parcel.", "See [1].", cited)
                notes.add_note(tx, draft).created_at = at

    def talks(self):
        conversation = None
        for number in range(A_YEAR["chat turns"] * self.years):
            reply = self.person.write(
                "/chat",
                message=f"Where is parcel {number}?",
                conversation_id=conversation if number % 3 else None,
            )
            conversation = reply["conversation_id"]
        smtp = {"smtp_url": "smtp://127.0.0.1:1", "smtp_from": "me@example.com"}
        self.person.ok("PATCH", "/settings/agent", json=smtp)
        self.model.chat = calling(("send_email", MAIL))
        for _ in range(A_YEAR["approvals"] * self.years):
            [request] = self.person.write("/chat", message="Ask Ann to lunch.")["approvals"]
            self.person.write(f"/approvals/{request['id']}/decision", decision="reject")
        self.person.settle()

    def stories(self):
        self.model.chat = lambda asked: STORY
        child = self.person.write("/profiles", name="Mia", birth_date="2021-05-04")["id"]
        for _ in range(A_YEAR["stories"] * self.years):
            self.person.write(f"/profiles/{child}/stories")
