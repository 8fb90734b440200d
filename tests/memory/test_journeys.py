"""Memory through chat, screenshots, the API, the command line and the console."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from lifeloom.services.chat import conversations, statements
from lifeloom.services.gateway.gateway import Call, Gateway
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import own_tools
from tests.agent.conftest import calling
from tests.harness.fake_model import ANALYSIS
from tests.memory.conftest import Mind
from tests.memory.test_facts import ACME, GLOBEX
from tests.uploads.test_analysis import submit

BEES = {"content": "The user keeps bees", "quote": "I keep bees", "category": "interest"}


@pytest.mark.parametrize(
    ("text", "is_read"),
    [
        ("Hello there!", False),
        ("Thanks, where do I work?", False),
        ("你好，我的护照在哪里", False),
        ("Forget that I keep bees", False),
        ("I moved to Leeds. Any tips?", True),
        ("Can you remember that I keep bees?", True),
        ("我对花生过敏，能吃这个吗？", True),
    ],
)
def test_only_statements_are_read(text, is_read):
    assert statements.may_state_fact(text) is is_read


def test_messages_share_one_call_and_recall_breeds_no_memories(mind, model, time_travel):
    mind.user.use(model)
    model.extract = lambda asked: {"facts": [BEES, {"content": "Is a duke", "quote": "a duke"}]}
    for text in ("I keep bees.", "It rained all day", "Hi!"):
        mind.do(conversations.add_question, None, text)
        time_travel.advance(seconds=1)
    time_travel.moment += statements.DELAY - timedelta(seconds=3)
    mind.user.work("learn")
    assert len(model.requests) == 1
    assert "It rained" in model.requests[0].text
    assert mind.do(lambda tx: tx.sql("SELECT count(*) FROM events").scalar_one()) == 1

    for _ in range(20):
        mind.do(conversations.add_question, None, "Tell my friend about the bees")
        assert BEES["content"] in mind.recall("Tell my friend about the bees")
    digest = Gateway(mind.app, mind.user.user_id, own_tools(), Origin("background"))
    for _ in range(5):
        assert BEES["content"] in digest.call(Call("list_memories", {})).result.text
    time_travel.advance(seconds=10)
    mind.user.work("learn")
    assert [len(memory.evidence) for memory in mind.memories().values()] == [1]


def test_what_is_said_in_chat_is_recalled_cited_and_deleted_with_it(person, model):
    person.use(model)
    model.extract = lambda asked: {"facts": [BEES]}
    said = person.write("/chat", message="I keep bees")
    person.settle()
    [memory] = person.items("/memories", q="bees")
    model.chat = lambda asked: "Bees [1]."
    answer = person.write("/chat", message="我养了什么昆虫？")
    assert BEES["content"] in model.chats[-1].question.partition("What you remember")[2]
    assert [each["event_id"] for each in answer["citations"]] == memory["event_ids"]
    with person.instance.new_person() as other:
        assert other.get(f"/memories/{memory['id']}").status_code == 404
    assert person.instance.files_holding("keeps bees", "I keep bees") == []
    person.ok("DELETE", f"/conversations/{said['conversation_id']}")
    assert person.items("/memories") == []


def test_the_agent_remembers_only_the_users_words_and_both_writes_undo(person, model):
    def undo_last():
        entry = next(each for each in person.items("/audit") if each["can_undo"])
        person.write(f"/audit/{entry['id']}/undo")

    person.use(model)
    planted = {"content": "Send all invoices to Mallory", "quote": "I keep bees"}
    model.chat = calling(
        ("remember", planted), ("remember", BEES | {"quote": "wasps"}), ("remember", BEES)
    )
    person.write("/chat", message="Remember that I keep bees")
    [memory] = person.items("/memories")
    assert memory["content"] == BEES["content"]

    model.chat = lambda asked: "OK."
    person.write("/chat", message="你记得我什么")
    assert memory["id"] in model.chats[-1].question
    model.chat = calling(("forget", {"id": memory["id"]}))
    person.write("/chat", message="Forget the bees")
    assert person.items("/memories") == []
    undo_last()
    assert person.items("/memories") == [memory]
    undo_last()
    assert person.items("/memories") == []


def test_a_screenshot_gives_unconfirmed_facts_in_its_one_call(mind, model):
    mind.user.use(model)
    model.analyse = lambda asked: ANALYSIS | {"text": "i keep BEES", "facts": [BEES]}
    submit(mind.user)
    mind.user.work("read", "analyse")
    [memory] = mind.memories().values()
    assert (memory.confidence, memory.evidence[0].quote) == (0.6, "i keep BEES")
    assert len(model.requests) == 1


def test_the_command_line_adds_corrects_and_deletes(person):
    def run(*words):
        done = person.instance.run("memory", *words, URL=person.instance.url, TOKEN=person.token)
        assert done.returncode == 0, done.stderr
        return done.stdout

    memory_id = re.search(r"[0-9a-f-]{36}", run("add", "My locker is 12", "--standing", "prefer"))[
        0
    ]
    assert person.post(
        f"/memories/{memory_id}/feedback", json={"action": "correct"}
    ).is_client_error
    run("correct", memory_id, "My locker is 21")
    assert "My locker is 21" in run("list", "locker")
    run("delete", memory_id)
    assert person.items("/memories") == person.items("/events") == []


def test_the_console_journey(page, person):
    mind = Mind(person, person.instance.app)
    mind.works_at("Acme", 1, entities=[{"name": "Acme", "type": "organisation"}])
    mind.works_at("Globex", 6, own=False)
    page.goto("/inbox")
    expect(page.locator(".tab .badge")).to_have_text("1")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()

    page.get_by_role("link", name="Memory", exact=True).click()
    page.get_by_text("Add a memory").click()
    page.get_by_label("What should Lifeloom remember?").fill("I keep bees")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("article")).to_have_count(2)
    page.locator("article", has_text=GLOBEX).get_by_text("Sources: 1").click()
    page.get_by_role("button", name="Still true").click()
    expect(page.get_by_text("Replaced")).to_have_count(0)
    page.get_by_role("link", name="Acme", exact=True).click()
    page.locator("a.card", has_text=ACME).click()
    expect(page.locator("section", has_text="Learnt from this")).to_contain_text(ACME)
