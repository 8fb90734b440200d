"""How often the memory that answers a question reaches the model, among 5,000 memories.

Memories and questions go through the HTTP API with default settings.
Run: python -m benchmarks.memory_recall [--folder FOLDER]   (a folder is filled once, and kept)
"""

import argparse
import random
import re
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from sqlmodel import select

from benchmarks.memory_recall_distractors import distractors
from benchmarks.memory_recall_facts import FACTS
from lifeloom.core.accounts.users import owner_id
from lifeloom.core.language import language_of
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.memory.models import Memory
from lifeloom.services.search import vectors
from tests.harness.fake_model import FakeModel
from tests.harness.instance import Instance, Person

MEMORIES = 5000
CROWDED = {
    r"I visited (\w+) with (\w+) in .*": r"When did \2 and I go to \1?",
    r"My .* (\w+) works as a (.*) in .*": r"Where is \1 a \2?",
    r".*月我和(.*)去了(.*)": r"我跟\1哪年到\2玩的？",
    r"我把(.*)借给了(.*)": r"\2是不是拿了我的\1？",
}


def stored(person: Person) -> int:
    with person.transaction() as tx:
        return tx.sql("SELECT count(*) FROM memories").scalar_one()


def fill(person: Person) -> None:
    """Some distractors merge as repeats, so spare ones make up the number."""
    others = distractors(2 * MEMORIES)
    texts = [fact for fact, *_ in FACTS] + others[: MEMORIES - len(FACTS)]
    random.Random(0).shuffle(texts)
    texts += others[MEMORIES - len(FACTS) :]
    while (missing := MEMORIES - stored(person)) > 0:
        for text in texts[:missing]:
            person.write("/memories", content=text)
        del texts[:missing]
    person.settle(1800)


def recalled(model: FakeModel) -> str:
    """Without the matches of search, which come before."""
    return model.chats[-1].question.partition("What you remember")[2]


def measure_hits(person: Person, model: FakeModel) -> None:
    hits, injected = defaultdict(list), []
    for number, (fact, *questions) in enumerate(FACTS):
        for question in questions:
            person.write("/chat", message=question)
            told = recalled(model)
            pair = f"{language_of(question)} question, {language_of(fact)} fact"
            for group in ("all", pair, "odd facts" if number % 2 else "even facts"):
                hits[group].append(fact in told)
            injected.append(len(re.findall(r"\(as of ", told)))
    for group, found in sorted(hits.items()):
        print(f"{group}: {sum(found)} of {len(found)}, {statistics.mean(found):.1%}")
    print(f"injected: mean {statistics.mean(injected):.1f}, at most {max(injected)}")


def measure_crowded(person: Person, model: FakeModel) -> None:
    """A control, added after tuning: questions about memories that have many like them."""
    with person.transaction() as tx:
        texts = sorted(tx.exec(select(Memory.content)))
    asked = [
        (text, found.expand(question))
        for text in texts
        for pattern, question in CROWDED.items()
        if (found := re.fullmatch(pattern, text))
    ]
    hits = 0
    for text, question in random.Random(0).sample(asked, 100):
        person.write("/chat", message=question)
        hits += text in recalled(model)
    print(f"crowded memories: {hits} of 100")


def measure_time(person: Person, label: str) -> None:
    """The tool alone, in this process: with a new question, then with its vector cached."""
    tool, first, again = own_tools()["recall"], [], []
    for _, *questions in FACTS:
        for question in questions:
            for times in (first, again):
                with person.transaction() as tx:
                    began = time.perf_counter()
                    tool.run(tx, tool.parse({"question": question}), Origin("chat"))
                    times.append(1000 * (time.perf_counter() - began))
    print(
        f"recall with {label}: median {statistics.median(first):.1f} ms, "
        f"p95 {statistics.quantiles(first, n=20)[-1]:.1f} ms, "
        f"{statistics.median(again):.1f} ms without embedding the question"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    folder = parser.parse_args().folder
    with (
        tempfile.TemporaryDirectory() as scratch,
        FakeModel() as model,
        Instance(folder or Path(scratch), **model.environment) as instance,
    ):
        owner = instance.owner
        owner.user_id = owner_id(instance.app)
        vectors.embed_documents(instance.app, owner.user_id, ["wait for the model"])
        fill(owner)
        print(f"{stored(owner)} memories", flush=True)
        measure_hits(owner, model)
        measure_crowded(owner, model)
        measure_time(owner, f"{MEMORIES} memories")
        measure_time(instance.new_person(), "no memories")


if __name__ == "__main__":
    main()
