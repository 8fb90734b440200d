"""With no model: a question's evidence is in its first request, or one round of tools away."""

import json
import re
from datetime import datetime

from benchmarks.lives.write import write
from graphs import agent
from lifeloom.core.accounts.users import current_user
from lifeloom.features.phone.formats import PhoneMessage
from lifeloom.features.phone.messages import receive
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.intake.uploads import accept
from tests.harness.fake_model import Say

READ = 6  # of the first request's sources
OVERTURNED = {2, 4, 6, 7, 9}  # a later item changes the answer, so it must come unasked
# What a model would call besides, where the question's own words are not enough.
BESIDES = {
    3: [("list_items", {"query": "host cancelled"})],
    8: [("list_items", {"author": "妈妈", "start": "2026-12-20"})],
    12: [("search_multi", {"queries": ["solar price come down", "solar estimate total GST"]})],
    14: [("search_knowledge", {"query": "automatic reply", "author": "Ingrid"})],
    19: [("search_knowledge", {"query": "registration renewal"})],
    33: [("list_appointments", {"start": "2027-01-07", "end": "2027-01-08"})],
    36: [("search_knowledge", {"query": "dog boarding nights"})],
    41: [("search_knowledge", {"query": "registration renewal"})],
    44: [("list_payments", {"query": "green room"})],
}


def load(account, folder, about):
    with account.transaction() as tx:
        current_user(tx).timezone = about["timezone"]
        for path in sorted((folder / "files").rglob("*.*")):
            accept(tx, path.name, path.read_bytes())
        for message in json.loads((folder / "sms.json").read_text()):
            receive(tx, PhoneMessage.model_validate(message))
    account.work("read", "embed", "settle_people")


def looking_further(question):
    """A model that searches once for the question as it stands, and reads the first matches."""
    calls = [
        ("search_knowledge", {"query": question["question"]}),
        *BESIDES.get(question["n"], []),
        ("list_open_replies", {}),
        *(("read_event", {"id": n}) for n in range(1, READ + 1)),
        ("compare_items", {"old": 1, "new": 2}),
    ]
    return lambda asked: "OK." if asked.results else Say(calls=calls)


def lacking(question, asked):
    """A comparison shows a clause in both its old and its new words."""
    old, new = (
        re.sub(r"\{\+.*?\+\}|\[-|-\]", "", asked.text),
        re.sub(r"\[-.*?-\]|\{\+|\+\}", "", asked.text),
    )
    text = " ".join(f"{old} {new}".split())
    # The ledger names a shop without its card reader's prefix.
    wanted = (" ".join(each.split()).removeprefix("SQ *") for each in question["evidence"])
    return [each for each in wanted if each not in text]


def test_the_evidence_for_everyday_questions_is_within_reach(account, model, time_travel, tmp_path):
    write(tmp_path)
    about = json.loads((tmp_path / "life.json").read_text())
    time_travel.moment = datetime.fromisoformat(about["now"])
    load(account, tmp_path, about)
    account.use(model)
    conversations, at_once, missed = {}, [], {}
    for line in (tmp_path / "questions.jsonl").read_text().splitlines():
        question = json.loads(line)
        model.chat = looking_further(question)
        asked = agent.Question(question["question"], conversations.get(question["after"]))
        reply = agent.answer(agent.begin(account.app, account.user_id, own_tools(), asked))
        conversations[question["n"]] = reply.conversation_id
        first, second = model.chats[-2:]
        if question["evidence"] and not lacking(question, first):
            at_once.append(question["n"])
        if rest := lacking(question, second):
            missed[question["n"]] = rest
    assert missed == {} and set(at_once) >= OVERTURNED
