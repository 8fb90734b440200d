"""Gives memories their keyed terms and their vectors, again whenever the model changes."""

import contextlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector
from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.accounts.users import all_user_ids
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import PostponedError
from lifeloom.core.jobs import Job
from lifeloom.core.language import language_of
from lifeloom.core.outbox import Task
from lifeloom.services.memory import wording
from lifeloom.services.memory.models import Memory
from lifeloom.services.search import vectors
from lifeloom.services.search.embedding import EMBED, model_label
from lifeloom.services.search.terms import tokens
from lifeloom.services.search.vectors import Vectors

KIND = "embed_memory"
TERM = np.dtype("<i8")
CHINESE = "language:zh"  # a term of every memory in Chinese


def terms_of(text: str) -> dict[str, str]:
    """Each term that says something, with its kind."""
    found = tokens(wording.without_filler(text))
    return {token.term: token.kind for token in found if token.kind != "stop"}


def labels_of(tx: Tx, terms: Sequence[str]) -> NDArray[np.int64]:
    return np.array([tx.label("memory term", term) for term in terms], TERM)


def vectors_if_ready(tx: Tx, texts: Sequence[str]) -> Sequence[Vectors | None]:
    """Never waits for a download: a memory without a vector gets it in the background."""
    if texts and vectors.embed_query(tx.app, tx.user_id, "ready") is not None:
        with contextlib.suppress(vectors.ModelUnavailableError):
            return list(vectors.embed_documents(tx.app, tx.user_id, texts))
    return [None] * len(texts)


def index(tx: Tx, memory: Memory, vector: Vectors | None) -> None:
    words = terms_of(", ".join([memory.content, *(memory.keywords or [])]))
    terms = [*words, *([CHINESE] * (language_of(memory.content) == "zh"))]
    tx.flush()
    tx.sql(
        "UPDATE memories SET terms = %s, model_label = %s, vector = %s WHERE id = %s",
        np.sort(labels_of(tx, terms)).tobytes(),  # sorted, so that word order is not kept
        *((None, None) if vector is None else (model_label(tx), HalfVector(vector))),
        memory.id,
    )
    if vector is None and vectors.model_id(tx.app):
        outbox.enqueue(tx, KIND, [memory.id])


def queue_stale_vectors(app: App) -> None:
    """At start-up: queue the memories that lack a vector of the configured model."""
    for user_id in all_user_ids(app):
        with app.transaction(user_id) as tx:
            if vectors.model_id(app):
                stale = "SELECT id FROM memories WHERE model_label IS DISTINCT FROM %s"
                outbox.enqueue(tx, KIND, tx.sql(stale, model_label(tx)).scalars())
            else:
                outbox.cancel_kind(tx, KIND)


def _embed(app: App, due: list[Task]) -> None:
    user_id = due[0].user_id
    query = select(Memory).where(col(Memory.id).in_([task.subject for task in due]))
    with app.transaction(user_id) as tx:
        texts = [memory.content for memory in tx.exec(query)]
    try:
        found = dict(zip(texts, vectors.embed_documents(app, user_id, texts), strict=True))
    except vectors.ModelUnavailableError as error:
        raise PostponedError(error.template, **error.values) from None
    with app.transaction(user_id) as tx:
        tx.lock_events()
        ours = outbox.finish(tx, due)
        for memory in tx.exec(query).all():
            if memory.id in ours and memory.content in found:  # unless corrected meanwhile
                index(tx, memory, found[memory.content])


EMBED_MEMORIES = Job(KIND, _embed, batch=256, hold=EMBED.hold)
