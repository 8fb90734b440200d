"""The real local models, and the HTTP route over them."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import snapshot_download

from lifeloom.core.settings import Settings
from lifeloom.services.search import rerank, vectors
from lifeloom.services.search.encoders import store
from lifeloom.services.search.encoders.encoder import Encoder
from lifeloom.services.search.encoders.local import LocalModel
from tests.harness.servers import wait_until
from tests.search.conftest import MARCH

DEFAULT = Settings.model_fields["embedding_model"].default
TEXTS = (
    "Your flight to Paris departs at 9:40 from gate 12",
    "Dentist appointment confirmed for the cleaning of your teeth",
    "您的快递已到菜鸟驿站，请凭取件码领取包裹",
    "本月电费账单已出，请及时缴费",
)


def test_meaning_crosses_languages_and_nonsense_finds_nothing(shelf):
    shelf.restart(embedding_model=DEFAULT)
    shelf.add(*TEXTS)
    shelf.embed()
    rerank._model(shelf.app).prepare()
    queries = ("去巴黎的航班几点起飞", "看牙医的预约", "parcel pickup", "electricity bill")
    for thorough in (False, True):
        assert [shelf.find(query, thorough=thorough)[0] for query in queries] == list(TEXTS)
    assert shelf.find("quantum chromodynamics") == []
    assert shelf.find("zxqv") == []


def test_the_reranker_prefers_the_answer_and_knows_what_it_cannot_read(shelf):
    shelf.restart(embedding_model=DEFAULT)
    encoder = rerank._model(shelf.app).encoder(wait=True)
    scores = [encoder.relevance("when does my plane leave", text) for text in TEXTS[:2]]
    assert scores[0] > scores[1] + 2
    assert [encoder.can_read(text) for text in TEXTS] == [True, True, False, False]


def test_a_verdict_lifts_an_unread_reply_and_leaves_chinese_in_place(shelf, monkeypatch):
    shelf.add("boiler 锅炉已经修好了", "boiler sale, boiler parts", "boiler adverts, boiler offers")
    shelf.add("Ask who fixed the boiler", thread="t")
    shelf.add("ok", thread="t", occurred_at=MARCH + timedelta(minutes=1))
    shelf.restart(embedding_model=DEFAULT)
    rerank._model(shelf.app).prepare()
    monkeypatch.setattr(rerank, "DEPTH", 4)
    monkeypatch.setattr(Encoder, "relevance", lambda _, query, text: 20.0 * ("fixed" in text))
    plain, thorough = (shelf.find("boiler", thorough=each) for each in (False, True))
    assert plain[-1] == "ok"
    assert [text for text in thorough if text.isascii()][:2] == ["Ask who fixed the boiler", "ok"]
    assert [text.isascii() for text in thorough] == [text.isascii() for text in plain]


def test_the_built_graph_agrees_with_a_published_one(tmp_path):
    files = ["*.json", "onnx/model_quantized.onnx"]
    published = snapshot_download("Xenova/all-MiniLM-L6-v2", allow_patterns=files)
    built = "sentence-transformers/all-MiniLM-L6-v2"
    folders = {built: store.folder_of(Settings().cache, built), published: tmp_path / "model"}
    with ThreadPoolExecutor() as threads:  # each twice at once
        list(threads.map(lambda name: store.prepare(folders[name], name), [*folders] * 2))
    ours, theirs = (Encoder(folder).embed(TEXTS[0]) for folder in folders.values())
    assert ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs) > 0.97


def test_an_idle_model_is_let_go():
    model = LocalModel(Settings().cache, DEFAULT, is_reranker=False)
    model.idle_seconds = 0.2
    first = model.encoder(wait=True).embed("kettle")
    wait_until(lambda: model._encoder is None, 10)
    assert np.array_equal(model.encoder(wait=True).embed("kettle"), first)


def test_an_unsupported_model_is_explained(shelf, tmp_path: Path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "t5", "hidden_size": 8}))
    shelf.restart(embedding_model=str(tmp_path), cache=tmp_path / "cache", rerank_model="off")
    shelf.add("kettle")
    shelf.embed()
    assert "Choose a BERT" in str(shelf.status().problem)
    assert vectors.embed_query(shelf.app, shelf.account.user_id, "kettle") is None
    assert shelf.find("kettle") == ["kettle"]


def test_over_http_with_nothing_in_clear(person, instance):
    [event] = person.add("Zanzibarite flight to Paris", author="Quorrin", thread="Vexmoor")
    person.settle()
    assert [hit["event_id"] for hit in person.search("去巴黎的航班", kind="message")] == [event]
    assert person.search("flight", start="2026-03-01T09:00:01") == []
    ends = ("2026-02-28", "2026-03-01T00:00:00", "2026-03-01")
    assert [len(person.search("flight", end=end)) for end in ends] == [0, 0, 1]
    with instance.new_person() as stranger:
        assert stranger.search("Zanzibarite flight") == []
    assert instance.files_holding("Zanzibarit", "zanzibarit", "uorrin", "exmoor") == []


@pytest.mark.parametrize(
    "wrong",
    [
        {"cursor": "x"},
        {"kind": "a b"},
        {"end": "9999-12-31"},
        {"start": "2026-02-01", "end": "2026-01-01"},
    ],
)
def test_bad_parameters_are_refused(person, wrong):
    assert person.get("/search", params={"q": "kettle", **wrong}).status_code == 422
