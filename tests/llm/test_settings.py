import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from lifeloom.services.llm.errors import GarbledError
from lifeloom.services.llm.prompts import fence
from lifeloom.services.llm.structured import parse
from tests.harness.fake_model import API_KEY, Fail
from tests.harness.servers import Sink, free_port


def test_the_connection_test_tries_unsaved_settings(person, model):
    assert person.write("/settings/model/test", **model.settings)["reads_images"] is True
    model.sees_images = False
    assert person.write("/settings/model/test", **model.settings)["reads_images"] is False
    assert person.write("/settings/model/names", **model.settings)["items"] == ["fake", "other"]
    assert person.read("/status")["model"]["state"] == "unset"


def test_the_connection_test_names_what_is_wrong(person, model):
    def fault(**changes):
        return person.post("/settings/model/test", json=model.settings | changes).json()["detail"]

    assert "401" in fault(api_key="wrong")
    assert "not answering" in fault(base_url=f"http://127.0.0.1:{free_port()}/v1")
    assert "base_url" in fault(base_url="api.example.com")
    with Sink() as website:
        website.answers = [(200, b"<html>Welcome</html>", {"Content-Type": "text/html"})]
        assert "/v1" in fault(base_url=website.origin)
    model.outage = Fail(400, f"API key not valid: {API_KEY}")
    assert "paused" in fault() and API_KEY not in fault()


def test_a_key_is_never_shown_and_never_follows_to_another_server(person, model):
    person.use(model, base_url=f"{model.origin}/v1/chat/completions/")
    shown = person.ok("PATCH", "/settings/model", json={"model": "other"})
    assert (shown["base_url"], shown["has_api_key"]) == (f"{model.origin}/v1", True)
    assert API_KEY not in json.dumps(shown)
    with Sink() as elsewhere:
        person.post("/settings/model/test", json={"base_url": elsewhere.origin})
        assert API_KEY not in str(elsewhere.received) and elsewhere.received
        assert not person.ok("PATCH", "/settings/model", json={"base_url": elsewhere.origin})[
            "has_api_key"
        ]


class Note(BaseModel):
    text: str


@given(
    st.text(),
    st.sampled_from(["{}", "```json\n{}\n```", "<think>hm {{}}</think>{}", "Sure! {} Bye."]),
)
def test_any_text_survives_any_wrapping(text, wrapping):
    assert parse(wrapping.format(json.dumps({"text": text}, ensure_ascii=False)), Note).text == text


@given(st.text(), st.data())
def test_cut_off_json_never_parses(text, data):
    whole = json.dumps({"inner": {"text": "no"}, "text": text})
    with pytest.raises(GarbledError):
        parse(whole[: data.draw(st.integers(0, len(whole) - 1))], Note)


@given(st.lists(st.sampled_from(["<", "/", " ", "external", "EXTERNAL", ">", "\n"])))
def test_text_cannot_close_its_fence(pieces):
    assert "".join(fence("".join(pieces)).lower().split()).count("</external") == 1
