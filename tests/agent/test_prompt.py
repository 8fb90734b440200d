from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from graphs import agent
from lifeloom.services.chat import intent
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.people import identity
from tests.agent.conftest import calling
from tests.agent.test_lookup import Items
from tests.harness.fake_model import Say

NOTHING = "(This reply added, changed and sent nothing.)"


@pytest.fixture
def ask(account, model):
    account.use(model)

    def ask(text, after=None):
        question = agent.Question(text, after and after.conversation_id)
        return agent.answer(agent.begin(account.app, account.user_id, own_tools(), question))

    return ask


def test_a_simple_question_is_small_however_much_matches(account, ask, model):
    Items(account).add(
        *(f"The wifi in room {n}: " + f"word{chr(97 + n)} " * 300 for n in range(20))
    )
    ask("What is the wifi password?")
    assert [asked.size <= 5000 for asked in model.chats] == [True]


def test_it_knows_who_the_user_is(account, ask, model):
    with account.transaction() as tx:
        identity.correct(tx, "Wei Lin", ["wei@x.example"])
    ask("Hello")
    assert "Wei Lin <wei@x.example>" in model.chats[0].system


def test_each_turn_starts_with_what_the_last_one_started_with(ask, model, time_travel):
    model.chat = calling(("get_recent", {}), then="word " * 400)
    reply, starts = None, []
    for text in ["Where are my keys?", "How much did I spend?", "我有哪些待办？"] * 7:
        time_travel.moment += timedelta(minutes=7)
        reply = ask(text, reply)
        starts.append([model.chats[-2]["tools"], *model.chats[-2]["messages"][:-1]])
    is_kept = [later[: len(start)] == start for start, later in pairwise(starts)]
    assert all(is_kept[:9]) and is_kept.count(False) <= 3  # a long history is cut in steps


def test_other_tools_are_described_when_needed_and_take_a_sources_number(account, ask, model):
    old, new = Items(account).add("The policy costs 500.", "Renewal: the policy now costs 900.")
    script = iter(
        [
            Say(calls=[("use_tool", {"name": "read_thread"})]),
            Say(calls=[("use_tool", {"name": "compare_items", "arguments": {"old": 1}})]),
            Say(calls=[("use_tool", {"name": "read_event", "arguments": '{"id": "[2]"}'})]),
            "It went up.",
            "Yes.",
        ]
    )
    model.chat = lambda asked: next(script)
    reply = ask("What changed in my policy?")
    first, described, refused, read = model.chats
    assert "compare_items(old, new" in first.question and "read_thread(" not in first.question
    assert described.results[0].startswith("read_thread(id")
    assert "Error" in refused.results[0] and "compare_items(old, new" in refused.results[0]
    second = old if first.question.index("500") > first.question.index("900") else new
    assert read.results[0].startswith("[2] mail") and model.rejections == []
    ask("Sure?", reply)
    assert str(second) in str(model.chats[-1]["messages"])  # where [2] may be another item


@pytest.mark.parametrize("chat", [lambda asked: "Set.", calling(("create_todo", {"task": "milk"}))])
@pytest.mark.parametrize(("when", "due"), [("", ""), (" on 2 March", " (2031-03-02 09:00)")])
def test_a_plain_reminder_is_made_even_by_a_model_that_cannot_call_tools(
    ask, model, chat, when, due
):
    model.chat = chat
    model.extract = lambda asked: {"title": "Buy milk", "due_at": "2031-03-02T09:00:00Z"}
    reply = ask(f"remind me to buy milk{when}")
    assert (reply.content, len(reply.action_ids)) == (f"Added the to-do: Buy milk{due}", 1)


@pytest.mark.parametrize(
    "message",
    [
        "不用提醒我了",
        "Remind me about my flight",
        "Remind me to swim on Mondays",
        "天天八点提醒我吃药",
    ],
)
def test_a_refusal_a_question_or_a_repeat_is_no_plain_reminder(message):
    assert not intent.is_plain_reminder(message)
    assert intent.names_a_time("Remind me to stretch in ten minutes")


def test_a_failed_action_is_told_beside_one_that_worked(ask, model):
    failing, working = {"title": "Pills", "repeat": "daily"}, {"title": "Milk"}
    model.chat = calling(("create_todo", failing), ("create_todo", working))
    assert "Not done: A repeating reminder" in ask("Add pills and milk").content


def test_a_reminder_is_not_set_in_a_year_that_the_model_remembers(ask, model, time_travel):
    time_travel.moment = datetime(2027, 1, 4, tzinfo=UTC)
    model.extract = lambda asked: {"title": "Vacate the flat", "due_at": "2022-01-10T15:00"}
    assert ask("提醒我1月10日下午3点交房租").content.endswith("交房租 (2027-01-10 15:00)")


def test_an_empty_answer_is_asked_for_again_without_tools(ask, model):
    model.chat = lambda asked: "" if asked.tools else "It is 17.99."
    assert ask("How much is Netflix?").content == "It is 17.99."


def test_a_model_that_only_describes_a_reminder_is_asked_again(ask, model):
    def reluctant(asked):
        if "You called no tool" not in asked.question:
            return "Reminder set: buy milk."
        return "Added." if asked.results else Say(calls=[("create_todo", {"title": "Buy milk"})])

    model.chat = reluctant
    reply = ask("remind me to buy milk and eggs")
    assert (reply.content, len(reply.action_ids)) == ("Added.", 1)


@pytest.mark.parametrize(
    ("message", "chat", "ending"),
    [
        ("Remind me to buy milk", lambda asked: "Milk: noted!", NOTHING),
        ("The milk is off", lambda asked: "I've added milk to your list.", NOTHING),
        (
            "牛奶没了",
            lambda asked: "已为您添加提醒。",
            "（这条回复没有添加、修改或发送任何内容。）",
        ),
        (
            "Remind me daily",
            calling(("create_todo", {"title": "x", "repeat": "daily"})),
            "`due_at`.",
        ),
        ("Did I reply and send it?", lambda asked: "Yes, you sent it.", "Yes, you sent it."),
    ],
)
def test_a_reply_does_not_pass_for_an_action(ask, model, message, chat, ending):
    model.chat = chat
    assert ask(message).content.endswith(ending)


@pytest.mark.parametrize(
    ("message", "is_command"),
    [
        ("Can you move my dentist to Monday?", True),
        ("What is on today? And cancel the gym.", True),
        ("明天早上提醒我交房租", True),
        ("把牙医改到周一", True),
        ("Put the dentist on my calendar for Friday", True),
        ("Remind me to call Piet at 5?", True),
        ("明天下午三点开会，记一下", True),
        ("能把牙医改到周一吗？", True),
        ("Email from Piet, what does it say?", False),
        ("Schedule for tomorrow", False),
        ("Mark's phone number", False),
        ("Can you remind me the wifi password?", False),
        ("取消的航班是哪一班？", False),
        ("提醒我一下护照号是多少", False),
        ("Remind me what Gordon said", False),
        ("Add up my taxi fares", False),
        ("When did we move and change schools?", False),
        ("读书会改到哪里了？", False),
    ],
)
def test_commands_are_told_from_questions(message, is_command):
    assert intent.asks_to_act(message) == is_command


@pytest.mark.parametrize(
    ("message", "reply", "claims"),
    [
        ("I need milk", "Done! Added to your to-do list.", True),
        ("Tell Gus that it is fine", "The email has been sent to Gus.", True),
        ("跟王芳说我们去", "邮件已发送。", True),
        ("周五交房租", "好的，我会在周五提醒你。", True),
        ("Parcel news", "It has been sent [1].", False),
        ("Is my reminder there?", "Yes, a reminder is set for 9:00.", False),
        ("What did I write?", 'You wrote: "I have sent the keys."', False),
        ("牙医是几点？", "9:30。诊所会提前一天短信提醒你。", False),
    ],
)
def test_a_claim_to_have_acted_is_told_from_a_report(message, reply, claims):
    assert intent.claims_an_action(reply, message) == claims
