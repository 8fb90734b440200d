"""What a small model gets right of ten look-ups, three reminders and one hourly run.

python -m benchmarks.small_model BASE_URL MODEL      (needs ../shared/life)
"""

import re
import sys
import time

from benchmarks.measure import report
from benchmarks.questions import Meter, ask, living
from tests.harness.instance import SHARED

WINDOW = 4096  # Ollama's default, in tokens
LIFE = SHARED / "life"
LOOK_UPS = {
    "What is my British Airways booking reference?": "K7XQ2M",
    "When does my flight to London leave?": r"(?s)(16(th)? Jan|Jan\w* 16|01-16).*12:40",
    "How much will the landlord keep from the deposit in the end?": "1,?200",
    "When does my NYT trial end?": r"9(th)? Jan|Jan\w* 9|01-09",
    "What was my half marathon time?": "2:04:31",
    "How much is Netflix?": r"17\.99",
    "By when does Priya want the roadmap deck?": r"12(th)? Jan|Jan\w* 12|01-12",
    "Which room did we have at the Kyoto hotel?": "305",
    "1月话费是多少？": "128",
    "读书会改到哪里了？": "[图圖][书書][馆館]|library",
}
REMINDERS = {
    "remind me to buy milk": ("milk", ""),
    "Remind me to call the plumber tomorrow at 9am": ("plumber", "2027-01-05T01:00"),
    "提醒我1月10日下午3点交房租": ("房租|rent", "2027-01-10T07:00"),
}
DEADLINES = {"school.eml": "2027-01-08", "ba-today.eml": "2027-01-06"}


def timed(owner, meter, text):
    began = time.monotonic()
    answer, sizes = ask(owner, meter, {"n": 0, "question": text}, {})
    report(text, f"{answer[:400]!r}, {len(sizes)} calls, {time.monotonic() - began:.0f} s")
    return answer


def remind(owner, meter, text, title, due):
    before = {todo["id"] for todo in owner.items("/todos")}
    timed(owner, meter, text)
    new = [todo for todo in owner.items("/todos") if todo["id"] not in before]
    fits = [re.search(title, t["title"], re.I) and (t["due_at"] or "").startswith(due) for t in new]
    return fits == [True]


def reason(owner, meter):
    """Only the run that reads the new mail reaches the model. Returns the deadlines found."""
    owner.write("/runs/reasoning")
    owner.settle(600)
    for name in DEADLINES:
        owner.upload((LIFE / "later" / name).read_bytes(), name)
    owner.settle(600)
    meter.passes = lambda body: "Thoughts" in str(body.get("response_format"))
    owner.write("/runs/reasoning")
    owner.settle(3600)
    found = str([owner.items(path) for path in ("/todos", "/reviews", "/notes")])
    report("After the hourly run", found)
    return [day for day in DEADLINES.values() if day in found]


def main(base_url, model):
    with Meter(base_url, model, "none") as meter, living(LIFE, meter) as owner:
        found = [
            re.search(want, timed(owner, meter, text), re.I) for text, want in LOOK_UPS.items()
        ]
        made = [remind(owner, meter, text, *wanted) for text, wanted in REMINDERS.items()]
        deadlines = reason(owner, meter)
    report("Look-ups", f"{sum(map(bool, found))} of {len(found)}")
    report("Reminders", f"{sum(made)} of {len(made)}")
    report("Deadlines that the hourly run raised", f"{len(deadlines)} of {len(DEADLINES)}")
    report(
        "Most tokens in one call", max(meter.tokens), f"under {WINDOW}", max(meter.tokens) < WINDOW
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
