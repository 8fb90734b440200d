from datetime import date

import pytest

from graphs import agent
from lifeloom.core.accounts import users
from lifeloom.core.errors import LifeloomError
from lifeloom.core.paging import Paging
from lifeloom.features.stories import achievements, telling, timeline
from lifeloom.services.chat import conversations
from lifeloom.services.feed import notes
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.memory import feedback, profiles
from tests.agent.conftest import calling
from tests.harness.fake_model import Say
from tests.ledger.conftest import Books
from tests.stories.conftest import CALM, in_turn, reflection

SCARY = "The Cave\n\nMia found a cave.\n\nEight legs came near. It was a Spider!\n\nShe ran."


def test_the_prompt_is_prose_of_guests_two_stories_and_fears(home, model):
    home.remember("Captain Otter", "character")
    home.remember("Spider-Man", "character")
    home.remember("spiders", "fear")
    for name in ("First", "Second", "Third"):
        model.chat = lambda asked, name=name: f"{name} Night\n\nMia slept."
        home.tell()
    model.extract = lambda asked: reflection(world="A silver sea. A spider keeps its lighthouse.")
    home.account.work(telling.REFLECT_KIND)
    prompt = home.prompt()
    assert "guest appearance: Captain Otter." in prompt and "not there: spiders." in prompt
    assert "Third Night" in prompt and "Second Night" in prompt and "First Night" not in prompt
    assert "A silver sea." in prompt and "lighthouse" not in prompt and "\n- " not in prompt


def test_a_story_that_names_a_fear_is_written_again(home, model):
    home.remember("蜘蛛", "fear")
    model.chat = in_turn(SCARY, CALM)
    story = home.tell()
    assert (f"{story.title}\n\n{story.text}", story.rewrites) == (CALM, 1)
    shown = []
    model.chat = in_turn(SCARY, "A cobweb hung there.", "Mia found a cave.\nA kitten purred.")
    story = home.tell(emit=lambda name, text: shown.append(text))
    assert shown == ["The Cave", "Mia found a cave.", "\nA kitten purred."]
    assert story.text == "".join(shown[1:])
    model.chat = lambda asked: SCARY
    with pytest.raises(LifeloomError, match="was not kept"):
        home.tell()
    assert len(home.memories(profile_id=home.child, kind="story")) == 2


def test_a_rare_fear_is_translated_once(home, model):
    home.remember("吸尘器", "fear")
    model.extract = lambda asked: {"translations": [{"number": 1, "words": ["vacuum"]}]}
    model.chat = in_turn("Chores\n\nMia vacuumed.", CALM, CALM)
    assert (home.tell().rewrites, home.tell().rewrites) == (1, 0)
    assert len(model.requests) - len(model.chats) == 1


def test_a_fear_told_in_chat_counts_and_an_outgrown_one_does_not(home):
    home.remember("Mia is terrified of clowns", own=True, subject="Mia")
    home.remember("Mia is not afraid of dogs", own=True, subject="Mia")
    home.remember("I am afraid of heights", own=True)
    assert home.prompt().count("not there: Mia is terrified of clowns.") == 1


def test_a_child_s_memories_are_not_the_user_s(home):
    theirs, ours = home.remember("Loves swimming"), home.remember("Loves swimming", own=True)
    home.remember("thunder", "fear")
    home.tell()
    assert [each.id for each in home.memories()] == [ours] != [theirs]
    mine = home.call("recall", question="swimming, thunder and the moon")
    assert mine.count("swimming") == 1 and "thunder" not in mine and "oon" not in mine
    hers = home.call("recall", question="Did Mia sail to the moon?")
    assert "About Mia, who is not the user: thunder" in hers and "oon" not in hers
    with home.transaction() as tx:
        feedback.forget(tx, theirs)
    assert [each.id for each in home.memories(q="swimming")] == [ours]


def test_the_agent_tells_it_word_for_word_and_none_of_it_becomes_real(home, model):
    app, user_id = home.account.app, home.account.user_id
    wish = {"profile": "mia", "wish": "her ferry", "avoid": ["spiders"]}
    stories = in_turn(SCARY.replace("cave", "ferry"), "She paid 30 coins.")
    model.chat = lambda asked: (calling(("tell_story", wish)) if asked.tools else stories)(asked)
    text = "I keep bees. Tell Mia a story. She owns a ferry and must pay 30 coins on Friday. "
    text += "She is scared of spiders."
    reply = agent.answer(agent.begin(app, user_id, own_tools(), agent.Question(text)))
    assert reply.content == "**The Cave**\n\nMia found a ferry.\n\nShe paid 30 coins."
    assert (reply.state, len(reply.action_ids), len(model.chats)) == ("complete", 1, 3)
    assert [each.content for each in home.memories(profile_id=home.child, kind="fear")] == [
        "spiders"
    ]
    facts = [{"content": q, "quote": q} for q in ("I keep bees", "She owns a ferry")]
    model.extract = lambda asked: {"facts": facts} if "facts" in asked.shape else reflection()
    with home.transaction() as tx:
        tx.sql("UPDATE outbox SET due_at = created_at WHERE user_id = %s", user_id)
    home.account.work("learn", telling.REFLECT_KIND)
    home.account.run("reasoning")
    assert [each.content for each in home.memories()] == ["I keep bees"] and not model.reasonings
    assert home.call("search_knowledge", query="cave paid").count("Cave") == 0
    assert "Cave" not in home.call("get_recent") + home.call("list_memories", query="Mia cave")


@pytest.mark.parametrize("reason", ["length", "none"])
def test_a_story_that_breaks_off_is_finished_or_not_kept(home, model, reason):
    broken = Say("<think>Hm.</think># **Tea**\nMia had tea. Then", [], reason)
    model.chat = in_turn(broken, "She slept.")
    story = home.tell(emit=lambda name, text: None)
    assert (story.title, story.text) == ("Tea", "Mia had tea.\n\nShe slept.")
    model.chat = in_turn(broken, *(Say(f"She had {n}. And", [], "length") for n in range(3)))
    with pytest.raises(LifeloomError, match="broke off"):
        home.tell(emit=lambda name, text: None)
    assert len(home.memories(profile_id=home.child, kind="story")) == 1


@pytest.mark.parametrize(
    "answer",
    [
        "I'm sorry. I can't help with that.",
        "Let's talk about something else.",
        "That isn't something I can do.\n\nHow about a picnic?",
        "A Note\n\nI am not able to write this story.",
        "抱歉，我无法满足这个请求。",
        Say("The Cave\n\nMia went", [], "content_filter"),
    ],
)
def test_a_refusal_is_neither_shown_nor_kept(home, model, answer):
    model.chat, shown = lambda asked: answer, []
    with pytest.raises(LifeloomError, match="would not tell"):
        home.tell(emit=lambda name, text: shown.append(text))
    assert shown == home.memories(profile_id=home.child, kind="story") == []


@pytest.mark.parametrize(
    "story",
    [
        'Sorry Otter\n\n"I am sorry. I cannot help with that," said Otter.',
        "小熊说对不起\n\n小熊不会说对不起。",
    ],
)
def test_a_story_may_be_about_saying_sorry(home, model, story):
    model.chat = lambda asked: story
    assert home.tell(emit=lambda name, text: None).rewrites == 0


def test_a_corrected_fear_is_translated_again(home, model):
    fear = home.remember("吸尘器", "fear")
    names = in_turn("vacuum", "balloon")
    model.extract = lambda asked: {"translations": [{"number": 1, "words": [names(asked)]}]}
    home.tell()
    with home.transaction() as tx:
        feedback.correct(tx, fear, "气球")
        feedback.mark(tx, fear, ["vacuum"], None)  # the console's form sends them back
    model.chat = in_turn("Party\n\nA balloon rose.", CALM)
    assert home.tell().rewrites == 1


@pytest.mark.parametrize(
    "told",
    [
        "Mia is not afraid of dogs, but she is afraid of balloons",
        "Mia is no longer afraid of dogs but of balloons",
        "Mia不怕狗了，现在怕气球",
    ],
)
def test_a_fear_that_replaces_an_outgrown_one_counts(home, told):
    home.remember(told, own=True, subject="Mia")
    home.model.extract = lambda asked: {"translations": []}
    assert f"not there: {told}" in home.prompt()


def test_a_fear_counts_before_it_is_learnt_and_without_the_child_s_name(home):
    home.remember("My daughter is afraid of clowns", own=True, subject="my daughter")
    with home.transaction() as tx:
        said = "Mia is now scared of owls. Tell Mia a story of a mole who is afraid of the dark."
        conversations.add_question(tx, None, said)
    prompt = home.prompt()
    assert "clowns" in prompt and "owls" in prompt and "dark" not in prompt


def test_milestones_and_stories_keep_their_days(home, model, time_travel):
    time_travel.moment = time_travel.moment.replace(hour=1)
    days = [date(2026, 3, 1), date(2025, 5, 2)]
    for day in [*days, days[0]]:
        home.remember("Lost a tooth", "milestone", date=day)
    home.tell()
    model.extract = lambda asked: reflection("courage")
    home.account.work(telling.REFLECT_KIND)
    with home.transaction() as tx:
        users.current_user(tx).timezone = "America/New_York"
        entries = timeline.timeline(tx, home.child, Paging()).items
        [badge] = achievements.list_achievements(tx, home.child)
    told_on = time_travel.moment.date()
    assert [each.date for each in (badge, *entries)] == [told_on] * 3 + days


def test_a_badge_is_awarded_once_and_goes_with_its_story(home, model):
    home.remember("dragons", "fear")
    first = home.tell()
    home.tell()
    answer = reflection("Courage", "courage", "flying")
    answer["badges"].append({"badge": "honesty", "description": "She told the dragon the truth."})
    model.extract = lambda asked: answer
    home.account.work(telling.REFLECT_KIND)
    with home.transaction() as tx:
        earned = achievements.list_achievements(tx, home.child)
        assert [(each.name, each.description, each.story_id) for each in earned] == [
            ("Courage", "She showed courage.", first.id),
            ("Honesty", "For telling the truth.", first.id),
        ]
        assert len(notes.list_notes(tx, Paging()).items) == 2
        telling.delete_story(tx, first.id)
        assert achievements.earned(tx, home.child) == notes.list_notes(tx, Paging()).items == []
    with home.transaction() as tx:
        telling.delete_profile(tx, home.child)
    with home.transaction() as tx:
        for table in ("events", "memories", "stories"):
            assert tx.sql(f"SELECT count(*) FROM {table}").scalar() == 0


def test_stories_fade_and_parents_change_what_is_recalled(home, model, time_travel):
    fear = home.remember("thunder", "fear")
    home.tell()
    [memory] = home.memories(profile_id=home.child, kind="story")
    time_travel.advance(days=400)
    model.chat = lambda asked: "Later\n\nMia slept."
    prompt = home.prompt()
    assert "Moon Boat" not in prompt and "thunder" in prompt
    with home.transaction() as tx:
        feedback.correct(tx, memory.id, "She sailed to Mars.")
        feedback.correct(tx, fear, "lightning")
    prompt = home.prompt()
    assert "Mars" in prompt and "ferry" not in prompt
    assert "lightning" in prompt and "thunder" not in prompt


def test_the_prompt_stops_growing_and_merging_spares_every_fear(home, model):
    things = [f"goblin{letter}" for letter in "aeisz"]
    for thing in things:
        home.remember(thing, "fear")
    home.remember("Captain Otter", "character", importance=0.1)
    body = "Mia rowed on, under the stars. " * 60
    model.chat = lambda asked: f"Night {len(model.chats)}\n\n{body}"
    early = [home.prompt() for _ in range(2)][-1]
    with home.transaction() as tx:
        for number in range(100):
            draft = telling.drafting.Draft(f"Night {number}", body, 0)
            telling.keep(tx, telling.Order(home.child), draft)
    model.extract = lambda asked: {"impression": "She often rows."}
    home.account.run("maintenance")
    late = home.prompt()
    assert len(late) <= len(early) and "She often rows." in late and "Captain Otter" in late
    assert all(thing in late for thing in things)
    assert len(home.memories(profile_id=home.child)) <= 100 and home.memories() == []


def test_the_timeline_pages_by_date_and_the_user_s_has_life_events(home, model, time_travel):
    home.remember("First steps", "milestone", date=date(2022, 6, 1))
    home.remember("I married Sam", own=True, date=date(2019, 9, 7))
    home.remember("I like tea", own=True)
    Books(home.account).upload("Date,Payee,Amount\n2026-03-01,Cafe,-4.00")  # is pinned
    for employer in ("Acme", "Birch"):
        time_travel.advance(days=1)
        home.remember(f"I work at {employer}", own=True, attribute="employer", value=employer)
    home.tell()
    model.extract = lambda asked: reflection("courage")
    home.account.work(telling.REFLECT_KIND)
    with home.transaction() as tx:
        profiles.change(tx, home.child, "Mia", date(2021, 5, 4))
        tx.flush()
        first = timeline.timeline(tx, home.child, Paging(limit=3))
        rest = timeline.timeline(tx, home.child, Paging(first.next_cursor, 3))
        own = timeline.timeline(tx, profiles.own(tx).id, Paging()).items
    assert [(each.type, each.title) for each in (*first.items, *rest.items)] == [
        ("achievement", "Courage"),
        ("story", "The Moon Boat"),
        ("milestone", "First steps"),
        ("milestone", "Born"),
    ]
    assert rest.next_cursor is None
    assert [each.title for each in own] == ["I work at Birch", "I married Sam"]
