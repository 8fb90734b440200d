"""Every text that a user can be shown has its Chinese."""

import ast
from pathlib import Path
from string import Template

from jinja2 import Environment, nodes

from lifeloom.core.language import catalogue

ROOT = Path(__file__).parent.parent
BUILT_IN_ERRORS = {
    "AssertionError",
    "KeyError",
    "OSError",
    "RuntimeError",
    "TypeError",
    "ValueError",
}
# Shown only in a terminal, before there is a user with a language.
START_UP_ONLY = {"settings.py", "schema.py", "database.py", "keyring.py"}


def python_texts():
    for path in [p for top in ("lifeloom", "api", "graphs") for p in (ROOT / top).rglob("*.py")]:
        if path.parent.name == "core" and path.name in START_UP_ONLY:
            continue
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call):
                name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
                is_error = name.endswith("Error") and name not in BUILT_IN_ERRORS
                position = 1 if name == "translate" else 0
                if (is_error or name in ("translate", "marked", "__init__")) and call.args[
                    position:
                ]:
                    text = getattr(call.args[position], "value", None)
                    if (isinstance(text, str) and " " in text.strip()) or (
                        name == "marked" and isinstance(text, str)
                    ):
                        yield text


def template_texts():
    for path in (ROOT / "api").rglob("*.html"):
        for call in Environment().parse(path.read_text()).find_all(nodes.Call):
            if getattr(call.node, "name", None) == "_" and isinstance(call.args[0], nodes.Const):
                yield call.args[0].value


def test_every_text_is_translated_and_no_translation_is_left_over():
    texts = {*python_texts(), *template_texts()}
    assert sorted(texts - set(catalogue("zh"))) == []
    assert sorted(set(catalogue("zh")) - texts) == []


def test_translations_keep_their_placeholders():
    for english, chinese in catalogue("zh").items():
        assert set(Template(english).get_identifiers()) == set(Template(chinese).get_identifiers())
