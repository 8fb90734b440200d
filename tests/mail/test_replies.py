from datetime import timedelta

import pytest

from lifeloom.core import clock
from lifeloom.features.mail import asking, tools
from lifeloom.services.feed import digest, notes
from lifeloom.services.gateway import audit
from lifeloom.services.gateway.toolbox import own_tools
from tests.harness.instance import SHARED
from tests.mail.conftest import BULK, DAVID, GORDON, ME, call, load, mail, open_subjects
from tests.sources.conftest import events_of
from tests.sources.test_mail_files import upload


@pytest.mark.parametrize(
    ("body", "asks"),
    [
        ("Please confirm.", True),
        ("Thanks for the slides, could you\nadd the totals", True),
        ("Let me know if Tuesday suits.", True),
        ("I was wondering if you had a spare ticket.", True),
        ("> Shall we?\n\nYes. And who drives?", True),
        ("麻烦把合同编号发给我。", True),
        ("周六有空吗", True),
        ("这周六包饺子，你们来不来", True),
        ("初稿见附件，看完给我个意见。", True),
        ("I need your figures before I can close the deck.", True),
        ("I would like a repair. I look forward to hearing from you.", True),
        ("Can you come? No need to reply today.", True),
        ("Wasn't it a lovely day? No need to reply.", False),
        ("Guess what? I got the job. Let me know if you ever need a hand.", False),
        ("How are you? Here are the photos.", False),
        ("Please find it attached. Let me know if you have any questions.", False),
        ("Please reply to this mail if you have any questions.", False),
        ("See https://x.example/a?b=1", False),
        ("Done.\n\nOn Mon, 4 Jan 2027, Wei <me@x> wrote:\n> Can you do it?", False),
        ("好。\n\n发件人: 林薇\n你能来吗？", False),
        ("Fine.\n-- \nNeed a quote? Call us", False),
        ("合同见附件，请查收。如有问题请告诉我。", False),
        ("If you received this in error, please reply to the sender.", False),
    ],
)
def test_only_a_senders_own_new_words_ask(body, asks):
    assert bool(asking.request_in(asking.own_words(body))) == asks


@pytest.mark.parametrize(
    ("message", "is_cue"),
    [
        ("Who do I owe a reply?", True),
        ("who has not answered me?", True),
        ("Which emails do I still need to answer?", True),
        ("Am I waiting for any replies?", True),
        ("我还有哪些邮件没回？", True),
        ("谁还没回复我", True),
        ("我欠谁回复？", True),
        ("Draft a reply to Gordon", False),
        ("我什么时候要回家", False),
    ],
)
def test_the_cue(message, is_cue):
    assert bool(tools._REPLIES_CUE.search(message)) == is_cue


def test_replies_are_open_as_a_person_would_say(account, outgoing):
    ask = "Can you come?"
    load(
        account,
        mail("owed", GORDON, ask),
        mail("ps", GORDON, "Here is the map.", 0.5, after="owed"),
        mail("passed", GORDON, ask, 3),
        mail("fwd", ME, "Look.", 2, DAVID, after="passed"),
        mail("called", GORDON, "Wei, can you come?", to=DAVID, Cc=ME),
        mail("copied", GORDON, ask, to=DAVID, Cc=ME),
        mail("his", GORDON, "Hi David,\ncan you come?", to=f"{ME}, {DAVID}"),
        mail("fyi", GORDON, "David, can you come?\nWei, just so you know.", to=f"{ME}, {DAVID}"),
        mail("Lunch?", GORDON, "Sent from my phone"),
        mail("Fwd: Is tea good for you?", GORDON, "An article."),
        mail("bulk", GORDON, ask, **BULK),
        mail("robot", "Shop <no-reply@shop.example>", ask),
        mail("survey", "Shop <service@shop.example>", "How did we do?"),
        mail("desk", "Oak School <office@oak.example>", "Let us know if Mia will come."),
        mail("old", GORDON, ask, 70),
        mail("answer", ME, "Yes.", 1, GORDON, after="answered"),  # before its question
        mail("answered", GORDON, ask, 2),
        mail("thanks", GORDON, "Thanks, Wei!", 0.5, after="answer"),
        mail("unthreaded", GORDON, ask, 2),
        mail("bare", ME, "No.", 1, GORDON, subject="回复：unthreaded"),
        mail("withdrawn", GORDON, ask, 2),
        mail("sorted", GORDON, "Never mind, I found someone.", after="withdrawn"),
        mail("awaited", ME, ask, 5, GORDON),
        mail("away", GORDON, "I am away.", 4, after="awaited", Auto_Submitted="auto-replied"),
        mail("got", ME, ask, 5, DAVID),
        mail("sure", DAVID, "Sure.", 4, after="got"),
        mail("memo", ME, "Buy milk?"),
    )
    assert open_subjects(account, "owed") == {"owed", "passed", "called", "desk", "Lunch?"}
    assert "old" in open_subjects(account, "owed", days=90)
    assert open_subjects(account, "awaited") == {"awaited"}
    digest.write_digest(account.app, account.user_id)
    with account.transaction() as tx:
        content = notes.digest_since(tx, clock.now() - timedelta(1)).content
    assert "### No answer yet\n- Gordon Zhao: awaited (" in content


def test_a_dismissed_thread_comes_back_with_undo_or_its_next_mail(account, outgoing):
    asked = str(load(account, mail("ask", GORDON, "Lunch?", 2))["ask"].id)
    dismissal = call(account, "dismiss_reply", event_id=asked)
    assert "owes a reply: 0" in call(account, "list_open_replies").result.text
    with account.transaction() as tx:
        audit.undo(tx, own_tools(), dismissal.audit_id)
    listed = call(account, "list_open_replies").result
    assert f"{listed.sources[0].mark} " in listed.text and "ask: Lunch?" in listed.text
    call(account, "dismiss_reply", event_id=asked)
    assert open_subjects(account, "owed", dismissed=True) == {"ask"}
    load(account, mail("more", GORDON, "I am free all week.", after="ask"))
    assert open_subjects(account, "owed") == {"ask"}


@pytest.mark.skipif(not (SHARED / "life").exists(), reason="needs ../shared/life")
def test_the_invented_life(account, time_travel):
    time_travel.moment = time_travel.moment.replace(2027, 1, 4, 13)
    for path in [*(SHARED / "life/files/mail").glob("*.mbox"), SHARED / "life/later/ba-today.eml"]:
        upload(account, path.name, path.read_bytes())
    account.work("settle_people")
    assert open_subjects(account, "owed") == {
        *("Re: Flat 1802 - moving out on 31 January", "London offsite prep"),
        *("Year 2 spring term", "个税专项附加扣除", "Reference letter"),
    }
    assert open_subjects(account, "awaited") == {"Invoice 2026-031"}
    events = events_of(account, kind="mail")
    assert [e.title for e in events if e.is_advert != ("#" in e.title)] == []
    assert not events[-1].quiet
    assert any("accept the change: https://ba.example/manage/K7XQ2M?" in e.text for e in events)
