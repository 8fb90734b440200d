import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage

from lifeloom.features.stories import drafting
from lifeloom.features.stories.avoided_words import Avoided
from lifeloom.features.stories.prompt import Brief


@pytest.mark.parametrize(
    ("thing", "text"),
    [
        ("spider", "Two SPIDERS waved."),
        ("spiders", "the spider's spiderweb"),
        ("spiders", "一只小蜘蛛"),
        ("蜘蛛", "A spidery thing"),
        ("蜘蛛", "ｓｐｉｄｅｒ"),
        ("wolf", "The wolves sang."),
        ("wolves", "a wolf"),
        ("mice", "a mouse"),
        ("the dark", "It grew darker."),
        ("the dark", "in the darkness"),
        ("fog", "a foggy day"),
        ("怕黑", "The night was dark."),
        ("大灰狼", "a wolf came"),
        ("witches", "the witch"),
        ("mummies", "a mummy"),
        ("getting lost", "She was lost."),
        ("Mia is afraid of big dogs and thunder", "a puppy"),
        ("Mia is afraid of big dogs and thunder", "It thundered."),
        ("Monsters under the bed scare her", "a monster"),
        ("She cries when she sees a clown", "a clown"),
        ("balloons popping", "a balloon"),
        ("the vacuum cleaner", "He fetched the vacuum."),
        ("the sound of drills", "a drill"),
        ("米娅害怕打雷和很大的气球", "雷声隆隆"),
        ("米娅害怕打雷和很大的气球", "红色的气球"),
        ("吸尘器会吓到她", "吸尘器响了"),
        ("看到电梯就害怕", "他们走进电梯"),
        ("Mia is allergic to peanuts", "a peanut"),
        ("吹风机的声音", "妈妈拿起吹风机"),
        ("搅拌机声", "搅拌机转了起来"),
        ("害怕洗衣机发出的噪音", "洗衣机在唱歌"),
        ("吸尘器 气球", "吸尘器响了"),
        ("吸尘器\u3000气球", "红色的气球"),
        ("电梯跟马桶", "他们走进电梯"),
        ("戴面具的人", "一个面具"),
        ("很响的声音", "一个声音"),
        ("气球爆炸", "一个气球"),
        ("看到电梯就害怕得哭", "他们走进电梯"),
        ("balloons toilets masks elevators drills", "a balloon"),
        ("balloons toilets masks elevators drills", "a mask"),
        ("Balloons, and she is afraid of dogs", "a balloon"),
        ("the noise that the blender makes", "a blender"),
        ("She hides whenever the blender starts running", "a blender"),
        ("the man with the leafblower", "a leaf blower"),
        ("hair dryers", "the hairdryer"),
        ("Captain Hook", "said Captain Hook"),
    ],
)
def test_a_thing_is_found_however_it_is_written(thing, text):
    assert Avoided([thing], "Mia").found_in(text)


@pytest.mark.parametrize(
    ("thing", "text"),
    [
        ("cats", "Catch the caterpillar."),
        ("witches", "Switch on the light."),
        ("Mia is afraid of big dogs", "Mia was not afraid of the big hill."),
        ("Monsters under the bed scare her", "She went to bed."),
        ("米娅害怕打雷", "米娅不害怕。"),
        ("吹风机的声音", "她听到温柔的声音。"),
        ("At night, my daughter is afraid of dogs", "Good night, daughter."),
        ("fire", "火车开走了"),
    ],
)
def test_other_words_pass(thing, text):
    assert Avoided([thing], "Mia").found_in(text) == []


def test_the_child_s_own_name_passes():
    assert Avoided(["打雷"], "小雷").found_in("小雷笑了") == []


_WORDS = ["Mia", "ran", "spi", "der", "蜘", "蛛", "s", ". ", "。", "\n", "\n\n", " ", "!"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(_WORDS), max_size=25), st.integers(1, 9))
def test_no_cut_of_a_stream_lets_a_fear_out(words, size):
    avoided, shown, text = Avoided(["spiders"], "Mia"), {"title": "", "token": ""}, "".join(words)

    def emit(name, piece):
        shown[name] += piece

    listener = drafting._Listener(Brief("", "", avoided), emit)
    try:
        for start in range(0, len(text), size):
            listener.hear(text[start : start + size])
        listener.conclude(AIMessage(text), is_first=True)
    except (drafting._FrighteningError, drafting.GarbledError):
        pass
    assert shown == {"title": listener.title, "token": listener.text}
    assert not any(map(avoided.found_in, shown.values()))
