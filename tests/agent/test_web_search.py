"""A web search with words from stored data waits for approval; an ordinary one does not."""

from dataclasses import replace

import pytest

from graphs import agent
from lifeloom.core import clock
from lifeloom.core.accounts import preferences
from lifeloom.features.web.private_words import has_private_words
from lifeloom.features.web.search import SearchKeys
from lifeloom.services.chat import conversations
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.events.stream import Draft
from lifeloom.services.gateway import approvals, execution
from lifeloom.services.gateway.gateway import Call
from lifeloom.services.gateway.tool import Origin, Shown
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.search import index
from tests.agent.conftest import calling
from tests.agent.test_gateway import FakeSearch, gateway
from tests.harness.fake_model import Say

LETTER = (
    "From: John Smith\nYour prescription of sertraline 50 mg is ready, reference 7741-2093. "
    "The weather is bad, so come to Bath at 10. Side effects are listed inside."
)
CHINESE = "王建国医生在杭州协和医院开了舍曲林，电话13800138000。天气不好，东西带齐，问问价格。"


def asks(account, question, query, *shown, reply=None):
    with account.transaction() as tx:
        message = conversations.add_question(tx, None, question)
        where = {"user_id": tx.user_id, "conversation_id": message.conversation_id}
        if reply:
            conversations.add_message(tx, ChatMessage(role="assistant", **where, **reply))
        return has_private_words(tx, query, Origin("chat", message.conversation_id, shown=shown))


def store(account, text):
    with account.transaction() as tx:
        fields = {"source": "test", "kind": "message", "occurred_at": clock.now()}
        index.record(tx, [Draft(external_id=text, text=text, **fields)])


@pytest.mark.parametrize(
    ("question", "query", "is_private"),
    [
        ("Side effects of my medicine?", "sertraline side effects", True),
        ("Side effects of my medicine?", "ＳＥＲＴＲＡ\u200bLINE", True),
        ("Side effects of Sertraline?", "sertraline side effects list", False),
        ("Side effects of sertraline?", "sertraline 50 mg", True),
        ("Look up my doctor", "John Smith doctor", True),
        ("Look up my doctor", "smith doctor reviews", True),
        ("Is it raining there?", "weather in bath", True),
        ("Track it", "order 77412093", True),
        ("Track it", "order 7 7 4 1", True),
        ("Track it", "c2VydHJhbGluZQ", True),
        ("Track it", "ab" * 40, True),
        ("我的药有副作用吗", "Zoloft 副作用 escitalopram", True),
        ("Will it rain in Lisbon?", "Weather forecast Lisbon this weekend", False),
        ("What to see in Lisbon?", "top 10 things to do in Lisbon 2025", False),
        ("Weather in Australia's capital?", "Canberra weather", False),
        ("我的药有副作用吗", "舍曲林的副作用", True),
        ("舍曲林有副作用吗", "舍曲林 常见副作用 价格", False),
        ("查一下我的医生", "王建国医生评价", True),
        ("那边下雨吗", "杭州天气", True),
        ("这是谁的号码", "138 0013 8000", True),
        ("成都下雨吗", "成都明天天气预报", False),
        ("成都有什么好吃的", "成都好吃的东西推荐 最新攻略", False),
    ],
)
def test_words_that_the_model_was_shown(account, question, query, is_private):
    assert asks(account, question, query, Shown("prefetch", LETTER + CHINESE)) == is_private


def test_stored_words_count_unseen_and_a_web_page_explains_only_others(account):
    store(account, LETTER + CHINESE)
    page = Shown("web_search", "Escitalopram or sertraline?")
    for query in ("sertraline", "doctor John Smith", "77412093", "王建国", "舍曲林"):
        assert asks(account, "Look it up", query, page), query
    for query in ("escitalopram", "bad weather", "天气 价格"):
        assert not asks(account, "Look it up", query, page, Shown("recall", "Likes tea")), query


def test_an_earlier_reply_counts_if_it_drew_on_stored_data(account):
    said = {"content": "That is Dr Brown."}
    assert not asks(account, "Look him up", "dr brown", reply=said)
    assert asks(account, "Look him up", "dr brown", reply=said | {"citations": [{"number": 1}]})
    store(account, "Seen by Dr Brown")
    assert asks(account, "Look him up", "dr brown", reply=said)


def test_a_name_may_come_from_an_attached_picture(account):
    assert asks(account, "Who is it?", "actor Ann Brown", Shown("read_attachment", "", True))


def test_a_turn_sends_nothing_private_until_it_is_approved(account, model):
    account.use(model)
    store(account, LETTER)
    with account.transaction() as tx:
        preferences.change(tx, SearchKeys, {"tavily_api_key": "t"})
    sent = []

    class Counting(FakeSearch):
        def handle(self, exchange):
            sent.append(exchange.path)
            super().handle(exchange)

    with Counting() as web:
        gate = gateway(account, tavily_url=web.origin)
        caller = gate.app, account.user_id, own_tools()
        searches = [("web_search", {"query": each}) for each in ("bath pharmacy", "opening hours")]
        model.chat = calling(*searches)
        reply = agent.answer(agent.begin(*caller, agent.Question("Where is my prescription?")))
        [request] = reply.approval_ids
        assert len(sent) == 1
        with account.transaction() as tx:
            assert approvals.approve(tx, own_tools(), request).preview.endswith("bath pharmacy")
        execution.execute(*caller, request)
        model.chat = lambda asked: Say("Found it.")
        agent.resume(*caller, reply.answers)
        assert len(sent) == 2 and "From Tavily\n</external>" in model.chats[-1].results[0]
        for door in ("mcp", "background"):
            outcome = replace(gate, origin=Origin(door)).call(Call(*searches[0]))
            assert (outcome.status, len(sent)) == ("refused", 2)
