"""Search by meaning, against a fake embedding endpoint."""

import numpy as np
import pytest

from lifeloom.services.search import embedding, nearest, vectors
from lifeloom.services.search.rotation import rotate
from lifeloom.services.status import status_of


def pending(shelf):
    with shelf.account.transaction() as tx:
        return status_of(tx).pending_by_kind.get("embed", 0)


@pytest.mark.parametrize("width", [100, 384, 1024])
def test_rotation_keeps_angles_and_hides_directions(width):
    plain = np.random.default_rng(0).normal(size=(5, width)).astype(np.float32)
    plain /= np.linalg.norm(plain, axis=1, keepdims=True)
    turned = rotate(plain, b"one key")
    assert np.allclose(turned @ turned.T, plain @ plain.T, atol=1e-5)
    assert np.abs((turned[:, :width] * plain).sum(axis=1)).max() < 0.3
    assert np.abs((turned * rotate(plain, b"another")).sum(axis=1)).max() < 0.3


def test_embedding_change(shelf, embeddings):
    shelf.add("kettle", "passport")
    assert pending(shelf) == 2
    shelf.embed()
    assert shelf.find("unkettle") == ["kettle"]
    for model in ("two-1024", "three-1024"):
        shelf.configure(embedding_model=model)  # The old vectors are still there, and ignored.
        assert shelf.find("unkettle") == []
        shelf.restart()
        assert shelf.find("kettle") == ["kettle"]
        assert (pending(shelf), shelf.status().mode) == (2, "keyword")
        shelf.embed()
        assert shelf.find("unkettle") == ["kettle"]
        assert (shelf.status().mode, shelf.status().problem) == ("hybrid", None)
    assert set(embeddings.paths) == {"/v1/embeddings"}
    assert shelf.value("SELECT count(*) FROM model_calls") == 0


def test_what_arrived_while_off_is_embedded_later(shelf, embeddings):
    shelf.restart(embedding_model="off")
    shelf.add("kettle")
    assert (pending(shelf), vectors.model_id(shelf.app)) == (0, None)
    shelf.restart(embedding_model="one-384")
    shelf.embed()
    assert shelf.find("unkettle") == ["kettle"]


@pytest.mark.parametrize("answer", [(503, {}), (200, {"data": []}), (200, b"<html>")])
def test_an_outage_holds_nothing_up_and_heals(shelf, embeddings, time_travel, answer):
    embeddings.answer = answer
    shelf.add("kettle")
    shelf.embed()
    assert shelf.find("kettle") == ["kettle"]
    assert (pending(shelf), shelf.status().mode) == (0, "keyword")
    assert "LIFELOOM_EMBEDDING_BASE_URL" in str(shelf.status().problem)
    embeddings.answer = None
    time_travel.advance(minutes=1)
    shelf.embed()
    assert shelf.find("unkettle") == ["kettle"]
    assert shelf.status().problem is None


def test_a_long_document_is_embedded_in_turns(shelf, embeddings, monkeypatch):
    monkeypatch.setattr(embedding, "PASSAGES_A_TURN", 3)
    shelf.add("filler " * 1200 + "kettle " * 200)
    shelf.embed()
    assert shelf.value("SELECT count(*) FROM passage_vectors") > 9
    assert ["kettle" in passage for passage in shelf.find("unkettle")] == [True]


def test_the_end_of_a_huge_document_is_found_by_keyword_only(shelf, embeddings, monkeypatch):
    monkeypatch.setattr(embedding, "PASSAGES_AN_EVENT", 4)
    shelf.add("passport " * 200 + "filler " * 1200 + "kettle")
    shelf.embed()
    assert (pending(shelf), shelf.value("SELECT count(*) FROM passage_vectors")) == (0, 4)
    assert [len(shelf.find(query)) for query in ("unpassport", "unkettle", "kettle")] == [1, 0, 1]


def test_a_filter_loses_nothing_to_the_vector_index(shelf, embeddings, monkeypatch):
    monkeypatch.setattr(nearest, "EXACT_BELOW", 1)
    monkeypatch.setattr(nearest, "_WIDEST_WALK", 300)
    shelf.add(*(f"kettle kettle a{n}" for n in range(320)), source="closer")
    shelf.add(*(f"kettle b{n} c{n}" for n in range(200)), source="farther")
    shelf.embed()
    assert all(" a" in passage for passage in shelf.find("unkettle"))
    found = shelf.find("unkettle", source="farther", limit=50)
    assert len(found) == 50
    assert all(" b" in passage for passage in found)
