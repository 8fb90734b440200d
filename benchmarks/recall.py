"""Evidence recall@10 on LoCoMo and CMRC 2018, through the HTTP API with default settings.

Run: python -m benchmarks.recall [--thorough] [--data FOLDER]
"""

import argparse
import json
import re
import statistics
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import batched
from pathlib import Path
from typing import Any

from tests.harness.instance import SHARED, Instance, Person

type Events = list[dict[str, Any]]


@dataclass(frozen=True)
class Question:
    text: str
    source: str
    evidence: frozenset[str]
    group: str


def locomo(folder: Path) -> tuple[Events, list[Question]]:
    events, questions = [], []
    for sample in json.loads((folder / "locomo.json").read_bytes()):
        source, talk, known = sample["sample_id"], sample["conversation"], set()
        for sitting in filter(re.compile(r"session_\d+").fullmatch, talk):
            began = datetime.strptime(
                f"{talk[f'{sitting}_date_time']} Z", "%I:%M %p on %d %B, %Y %z"
            )
            for index, turn in enumerate(talk[sitting]):
                known.add(turn["dia_id"])
                text = f"{turn['text']} {turn.get('blip_caption', '')}".strip()
                moment = began + timedelta(seconds=index)
                event = _event(source, turn["dia_id"], text, sitting, moment)
                events.append(event | {"author": turn["speaker"]})
        for item in sample["qa"]:
            evidence = frozenset(re.findall(r"D\d+:\d+", " ".join(item["evidence"]))) & known
            if item["category"] <= 4 and evidence:
                group = f"category {item['category']}"
                questions.append(Question(item["question"], source, evidence, group))
    return events, questions


def cmrc(folder: Path) -> tuple[Events, list[Question]]:
    events, questions = [], []
    began = datetime(2018, 1, 1, tzinfo=UTC)
    for passage in json.loads((folder / "cmrc2018.json").read_bytes()):
        thread = passage["context_id"]
        parts = filter(str.strip, re.split("(?<=[。！？])", passage["context_text"]))
        sentences = {f"{thread}:{index}": text for index, text in enumerate(parts)}
        events += [_event("cmrc", key, text, thread, began) for key, text in sentences.items()]
        for item in passage["qas"]:
            holders = [key for key, text in sentences.items() if str(item["answers"][0]) in text]
            if len(holders) == 1:
                questions.append(Question(item["query_text"], "cmrc", frozenset(holders), ""))
    return events, questions


def _event(source: str, key: str, text: str, thread: str, moment: datetime) -> dict[str, Any]:
    return {
        "source": source,
        "external_id": key,
        "kind": "message",
        "text": text,
        "thread": thread,
        "occurred_at": moment.isoformat(),
    }


def measure(person: Person, name: str, questions: list[Question], *, thorough: bool) -> None:
    recalls, seconds = defaultdict(list), []
    for question in questions:
        began = time.perf_counter()
        hits = person.search(question.text, source=question.source, limit=10, thorough=thorough)
        seconds.append(time.perf_counter() - began)
        found = question.evidence & {hit["external_id"] for hit in hits}
        recalls[question.group].append(len(found) / len(question.evidence))
    overall = statistics.mean(value for values in recalls.values() for value in values)
    groups = [f"{key} {statistics.mean(recalls[key]):.3f}" for key in sorted(recalls) if key]
    print(
        f"{name}{' thorough' * thorough}: recall@10 {overall:.3f} on {len(questions)} questions, "
        f"median {statistics.median(seconds) * 1000:.0f} ms",
        *groups,
        sep="; ",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED / "recall")
    parser.add_argument("--thorough", action="store_true", help="also measure thorough search")
    options = parser.parse_args()
    if not options.data.is_dir():
        print(f"Skipped: there is no data in {options.data}.")
        return
    sets = {"LoCoMo": locomo(options.data), "CMRC": cmrc(options.data)}
    with tempfile.TemporaryDirectory() as folder, Instance(Path(folder), TIMEZONE="UTC") as running:
        for events, _ in sets.values():
            for batch in batched(events, 1000):
                running.owner.write("/events", events=batch)
        running.owner.settle(3600)
        for thorough in (False, True) if options.thorough else (False,):
            for name, (_, questions) in sets.items():
                measure(running.owner, name, questions, thorough=thorough)


if __name__ == "__main__":
    main()
