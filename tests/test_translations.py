"""Every text that a user can be shown has its Chinese, and reads right for any count."""

import json
from string import Template

import pytest
from babel.messages import pofile

from lifeloom.core.errors import LifeloomError
from lifeloom.core.language import counted, explain_stored, plural, translate
from tests.update_translations import CHINESE, texts_of, updated

REMEDY = "Run `./run dev python -m tests.update_translations`, and fill in zh.po."
ITEMS = plural("$n item to review", "$n items to review")


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def placeholders(text):
    return {name for form in forms(text) for name in Template(form).get_identifiers()}


def messages(catalogue):
    return {message.id: message.string for message in catalogue if message.id}


@pytest.fixture(scope="module")
def chinese():
    with CHINESE.open("rb") as file:
        return messages(pofile.read_po(file, abort_invalid=True))


def test_every_text_is_translated_and_no_translation_is_left_over(chinese):
    assert messages(updated()).keys() ^ chinese.keys() == set(), REMEDY
    assert [english for english, text in chinese.items() if not all(forms(text))] == [], REMEDY


def test_translations_keep_their_placeholders(chinese):
    for english, text in chinese.items():
        assert placeholders(english) == placeholders(text)


def test_no_new_text_dodges_its_plural(chinese):
    assert [english[:10] for english in chinese if "(s)" in str(english)] == ["$n mail(s)"]


def test_texts_are_found_in_python_and_in_templates(tmp_path):
    code, page = tmp_path / "code.py", tmp_path / "page.html"
    code.write_text(
        "class OddError(LifeloomError): ...\n"
        "OddError('Raised'), OddError('$reason'), ValueError('Internal')\n"
        "translate(language, 'Said', x='value', y=str(marked('Kept')))\n"
        "OddError(plural('Ox', 'Oxen'), n=2)"
    )
    page.write_text("{{ _('Shown') }} {{ _(plural('Mouse', 'Mice'), n=2) }}")
    found = set(messages(texts_of([code, page])))
    assert found == {"Raised", "Said", "Kept", ("Ox", "Oxen"), "Shown", ("Mouse", "Mice")}


def test_the_count_chooses_the_form():
    assert [translate("en", ITEMS, n=n) for n in (0, 1, 1200)] == [
        "0 items to review",
        "1 item to review",
        "1,200 items to review",
    ]
    assert translate("zh", ITEMS, n=1) == translate("zh", ITEMS, n=2).replace("2", "1")
    assert "review" not in translate("zh", ITEMS, n=1)
    assert (counted(1, "file"), counted(2, "entry", "entries")) == ("1 file", "2 entries")


def test_a_stored_error_keeps_both_forms():
    error = LifeloomError(ITEMS, n=1)
    stored = json.loads(json.dumps(error.stored()))
    assert str(error) == explain_stored("en", stored) == "1 item to review"
    assert explain_stored("zh", stored) == translate("zh", ITEMS, n=1)


def test_an_error_stored_by_an_earlier_release_is_still_explained():
    template = "$n mail(s) could not be read, and the rest are in. Number $first: $reason"
    stored = {"template": template, "n": "2", "first": "7", "reason": "cut"}
    assert explain_stored("en", stored).startswith("2 mail(s) could not be read")
    assert "mail" not in explain_stored("zh", stored)


def test_text_outside_the_catalogue_is_shown_as_it_is():
    assert [translate("zh", text, x=1) for text in ("", "Unknown $x")] == ["", "Unknown 1"]
