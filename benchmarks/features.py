"""Every feature through every interface, on a year of data and on ten years.

Two instances are timed in turn, with OCR and embeddings off and an instant fake model.

python -m benchmarks.features [--folder FOLDER] [--only PATTERN]   (a folder is filled once)
"""

import argparse
import re
import statistics
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks import features_calls as calls
from benchmarks.life import STORY, Life
from benchmarks.measure import milliseconds, report
from tests.harness.fake_model import FakeModel
from tests.harness.instance import LEAN, Instance

YEARS = (1, 10)
ROUNDS, SECONDS_A_CALL = 7, 1.5  # a slow call gets fewer rounds, but at least two
WORST_SHOWN = 5


def owner_with(stack, folder, model, years):
    instance = Instance(folder / str(years), TIMEZONE="UTC", DAILY_TOKEN_CAP=10**11, **LEAN)
    owner = stack.enter_context(instance).owner
    if owner.items("/events", limit=1):
        owner.use(model)
    else:
        seconds = milliseconds(Life(owner, model, years).live) / 1000
        report(f"Filled {years} years", f"{seconds:.0f} s")
    return owner


def medians(actions):
    """Of each size, after a round that warms caches."""
    rounds, deadline = [], time.monotonic() + SECONDS_A_CALL
    while len(rounds) < 3 or (len(rounds) <= ROUNDS and time.monotonic() < deadline):
        rounds.append([milliseconds(action) for action in actions])
    return [statistics.median(each) for each in zip(*rounds[1:], strict=True)]


def measure(interface, listings, only):
    times = {}
    for (name, small), (_, large) in zip(*listings, strict=True):
        if re.search(only, f"{interface} {name}"):
            usual, tenfold = times[name] = medians([small, large])
            report(f"  {name}", f"{usual:.0f} ms, then {tenfold:.0f}: {tenfold / usual:.1f}")
    if times:
        usual, tenfold = map(statistics.median, zip(*times.values(), strict=True))
        report(f"{interface}, median of {len(times)}", f"{usual:.0f} ms, then {tenfold:.0f}")
        slowest = sorted(times, key=lambda name: -times[name][1])[:WORST_SHOWN]
        report("  slowest", "; ".join(f"{name} {times[name][1]:.0f}" for name in slowest))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model = stack.enter_context(FakeModel())
        owners = [owner_with(stack, folder, model, years) for years in YEARS]
        for interface, listing in {
            "API reads": calls.reads,
            "Console": calls.pages,
            "MCP": calls.mcp_tools,
            "Chat with a tool": partial(calls.chat_tools, model=model),
            "API writes": calls.writes,
            "Command line": calls.commands,
        }.items():
            model.chat = lambda asked: STORY
            measure(interface, map(listing, owners), options.only)


if __name__ == "__main__":
    main()
