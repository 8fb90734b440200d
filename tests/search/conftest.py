"""A user's shelf of events, searched in this process under chosen settings."""

import hashlib
import json
import uuid
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from lifeloom.core.paging import Paging
from lifeloom.services.events.stream import Draft
from lifeloom.services.search.embedding import KIND, adopt_model
from lifeloom.services.search.filters import Query
from lifeloom.services.search.index import record
from lifeloom.services.search.query import search
from lifeloom.services.search.status import search_status
from tests.harness.servers import FakeService

MARCH = datetime(2026, 3, 1, 9, tzinfo=UTC)


class Shelf:
    def __init__(self, account):
        self.account = account
        self.configure(embedding_model="off")

    def configure(self, **settings):
        app = self.account.app
        self.account.app = self.app = replace(
            app, settings=app.settings.model_copy(update=settings)
        )

    def restart(self, **settings):
        self.configure(**settings)
        adopt_model(self.app)

    def add(self, *texts, **fields):
        common = {"source": "test", "kind": "message", "occurred_at": MARCH}
        drafts = [
            Draft(**common | {"external_id": uuid.uuid4().hex, "text": t} | fields) for t in texts
        ]
        with self.account.transaction() as tx:
            return record(tx, drafts).ids

    def embed(self):
        self.account.work(KIND)

    def page(self, text, cursor=None, limit=10, **filters):
        with self.account.transaction() as tx:
            return search(tx, Query(text, **filters), Paging(cursor, limit))

    def find(self, text, **options):
        return [hit.passage for hit in self.page(text, **options).items]

    def status(self):
        with self.account.transaction() as tx:
            return search_status(tx)

    def value(self, statement):
        with self.account.transaction() as tx:
            return tx.sql(statement).scalar()


class FakeEmbeddings(FakeService):
    """Models are named NAME-WIDTH. A vector sums one for each word, ignoring a leading "un"."""

    def __init__(self):
        self.paths, self.answer = [], None

    def handle(self, exchange):
        self.paths.append(exchange.path)
        if self.answer:
            return exchange.reply(*self.answer)
        request = json.loads(exchange.body)
        vectors = [self.vector(request["model"], text) for text in request["input"]]
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return exchange.reply(200, {"data": data[::-1]})

    @staticmethod
    def vector(model, text):
        width = int(model.rpartition("-")[2])
        seeds = [f"{model} {word.removeprefix('un')}".encode() for word in text.split()]
        draws = [np.frombuffer(hashlib.shake_128(seed).digest(width), np.int8) for seed in seeds]
        return np.sum(draws, axis=0).tolist()


@pytest.fixture
def shelf(account):
    return Shelf(account)


@pytest.fixture
def embeddings(shelf):
    with FakeEmbeddings() as fake:
        shelf.restart(
            embedding_base_url=f"{fake.origin}/v1", embedding_model="one-384", rerank_model="off"
        )
        yield fake
