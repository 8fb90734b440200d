"""Queries in one language for notes in the other, with the real embedder."""

from tests.search.test_models import DEFAULT

NOTES = ("Nora will bring the {} on Monday", "小王周一会把{}带过来")
QUESTIONS = ("who will bring the {}", "谁会把{}带过来")
WORDS = ("{}", "{}")
THINGS = (
    ("passport", "护照"),
    ("bicycle", "自行车"),
    ("sofa", "沙发"),
    ("insurance", "保险"),
    ("camera", "相机"),
    ("jacket", "外套"),
    ("mortgage", "房贷"),
    ("glasses", "眼镜"),
    ("piano", "钢琴"),
    ("printer", "打印机"),
    ("headphones", "耳机"),
    ("textbook", "课本"),
)


def write(forms, shift=0):
    """One text about each thing, in alternating languages."""
    return [forms[n % 2].format(names[n % 2]) for n, names in enumerate(THINGS, shift)]


def test_a_word_or_a_question_finds_a_note_in_the_other_language(shelf):
    shelf.restart(embedding_model=DEFAULT, rerank_model="off")
    notes = write(NOTES)
    shelf.add(*notes)
    shelf.embed()

    def found(queries, within):
        pairs = zip(queries, notes, strict=True)
        return sum(note in shelf.find(query, limit=within) for query, note in pairs)

    assert found(write(WORDS), 1) == found(write(QUESTIONS), 1) == len(notes)
    assert found(write(WORDS, 1), 1) >= 7
    # Six notes in the question's own language share every word with it but one.
    assert found(write(QUESTIONS, 1), 5) >= 7
    assert shelf.find("zxqv") == []
