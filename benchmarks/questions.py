"""Loads a life, asks its everyday questions through the API, and scores the answers.

python -m benchmarks.questions LIFE BASE_URL MODEL [--key KEY] [--only 1,2] [--out FILE]

LIFE is a folder with files/, questions.jsonl and perhaps sms.json and life.json: ../shared/life,
or what `python -m benchmarks.lives.write FOLDER` makes. Only the questions reach the model, so
nothing is analysed or learnt beforehand. A question without patterns is left for you to judge.
"""

import argparse
import json
import os
import re
import statistics
import tempfile
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import httpx2

from benchmarks.measure import report
from tests.harness.fake_model import ANALYSIS, FakeModel
from tests.harness.instance import Instance
from tests.harness.mailbox import Mailbox

SHANGHAI = {
    "timezone": "Asia/Shanghai",
    "now": "2027-01-04T21:00+08:00",
    "addresses": ["wei.lin@example.com"],
}


class Meter(FakeModel):
    """Passes chat on to the real endpoint, and finds nothing in background work."""

    def __init__(self, base_url, model, key):
        super().__init__()
        self.sizes, self.tokens, self._model = [], [], model
        self.passes = lambda body: body.get("stream") or "'Reminder'" in str(body)
        headers = {"Authorization": f"Bearer {key}"}
        self._endpoint = httpx2.Client(base_url=base_url, headers=headers, timeout=1800)
        self.analyse = lambda asked: ANALYSIS | {"title": "Image", "summary": "", "entities": []}

    def handle(self, exchange):
        body = json.loads(exchange.body or "{}")
        if not self.passes(body):
            return super().handle(exchange)
        self.sizes.append(len(exchange.body))
        answer = self._endpoint.post("chat/completions", json=body | {"model": self._model})
        self.tokens += map(int, re.findall(r'"total_tokens": ?(\d+)', answer.text))
        kind = {"Content-Type": answer.headers["content-type"]}
        return exchange.reply(answer.status_code, answer.content, kind)


def read_json(path, otherwise):
    return json.loads(path.read_text()) if path.exists() else otherwise


def load(instance, life):
    times = read_json(life / "modified.json", {})
    for path in sorted(filter(Path.is_file, (life / "files").rglob("*"))):
        modified = times.get(str(path.relative_to(life)))
        files, data = {"file": (path.name, path.read_bytes())}, {"modified_at": modified}
        sent = instance.owner.post("/uploads", files=files, data=data if modified else {})
        if not sent.is_success:
            report("Not taken", path.name)
    for message in read_json(life / "sms.json", []):
        instance.owner.write("/phone/messages", **message)
    instance.owner.settle(3600)


def questions_of(life):
    for line in (life / "questions.jsonl").read_text().splitlines():
        question = json.loads(line)
        # A remark in front, such as "(after 3)", is for whoever asks.
        if remark := re.match(r"\((?:after (\d+)|[^)]*)\) ", question["question"]):
            question["question"] = question["question"][remark.end() :]
            question["after"] = remark[1] and int(remark[1])
        yield question


def ask(owner, meter, question, conversations):
    """The reply with all that it did or proposed, and the size of each request."""
    meter.sizes.clear()
    earlier = conversations.get(question.get("after"))
    reply = owner.write("/chat", message=question["question"], conversation_id=earlier)
    conversations[question["n"]], sizes = reply["conversation_id"], list(meter.sizes)
    for approval in reply["approvals"]:
        owner.write(f"/approvals/{approval['id']}/decision", decision="approve")
    owner.settle(1800)
    done = [f"Did: {each['detail']}" for each in reply["actions"]]
    proposed = [f"Proposed: {each['preview']}" for each in reply["approvals"]]
    said = reply["content"] if reply["state"] == "complete" else "No answer."
    return "\n".join([said, *done, *proposed]), sizes


def is_right(question, answer):
    if "must" not in question:
        return None
    has_all = all(re.search(pattern, answer, re.I) for pattern in question["must"])
    return has_all and not any(re.search(each, answer, re.I) for each in question["must_not"])


def summarise(results):
    if scored := [each["is_right"] for each in results if each["is_right"] is not None]:
        is_met = sum(scored) >= 0.9 * len(scored)
        report("Right", f"{sum(scored)} of {len(scored)}", "90%", is_met)
    calls = statistics.median(len(each["sizes"]) for each in results)
    size = statistics.median(sum(each["sizes"]) for each in results)
    first = statistics.median(each["sizes"][0] for each in results if each["sizes"])
    report("Median calls", calls, 2, calls <= 2)
    report("Median bytes, all calls together", size, "12,000", size <= 12_000)
    report("Median bytes of the first call", first)


@contextmanager
def living(life, meter):
    """The owner of an instance that holds the life, at the life's own time."""
    about = read_json(life / "life.json", SHANGHAI)
    ahead = datetime.fromisoformat(about["now"]) - datetime.now().astimezone()
    os.environ["PYTHONPATH"] = str(Path(__file__).with_name("shifted_clock"))
    os.environ["CLOCK_SHIFT"] = str(ahead.total_seconds())
    with (
        tempfile.TemporaryDirectory() as folder,
        Instance(Path(folder), TIMEZONE=about["timezone"]) as instance,
        Mailbox() as mailbox,
    ):
        owner = instance.owner
        owner.timeout = 3600
        sender = {"smtp_from": about["addresses"][0]}
        owner.ok("PATCH", "/settings/agent", json=mailbox.settings | sender)
        owner.use(meter)
        load(instance, life)
        yield owner


def main(life, base_url, model, key, only, out):
    results, conversations = [], {}
    with Meter(base_url, model, key) as meter, living(life, meter) as owner:
        for question in questions_of(life):
            if not only or str(question["n"]) in only.split(","):
                answer, sizes = ask(owner, meter, question, conversations)
                verdict = is_right(question, answer)
                results.append(question | {"answer": answer, "sizes": sizes, "is_right": verdict})
                mark = {True: "right", False: "WRONG", None: "to be judged"}[verdict]
                report(question["n"], f"{mark}, {len(sizes)} calls, {sum(sizes)} bytes")
                out.write_text(json.dumps(results, ensure_ascii=False, indent=1))
    summarise(results)
    report("The answers", out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("life", type=Path)
    parser.add_argument("base_url")
    parser.add_argument("model")
    parser.add_argument("--key", default="none")
    parser.add_argument("--only")
    parser.add_argument("--out", type=Path, default=Path(tempfile.gettempdir(), "answers.json"))
    main(**vars(parser.parse_args()))
