"""The second look of a thorough search: a cross-encoder reads the query with each candidate."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from lifeloom.core.app import App, Tx
from lifeloom.services.search import passages, vectors
from lifeloom.services.search.candidates import Pool
from lifeloom.services.search.encoders.local import LocalModel, local_model
from lifeloom.services.search.postings import Scores
from lifeloom.services.search.ranking import Evidence, reconsidered
from lifeloom.services.search.snippets import snippet

DEPTH = 32
IDLE_SECONDS = 60
_MAX_CHARACTERS = 400
_QUESTION = re.compile(r"[^.!?。！？\n]+[?？]")
_readers = ThreadPoolExecutor(min(os.cpu_count() or 1, 4), "rerank")


def rescore(tx: Tx, query: str, pool: Pool, evidence: Evidence, scores: Scores) -> Scores:
    """Scores with the candidates reordered; unchanged while the model is unavailable."""
    model = _model(tx.app)
    order = np.lexsort((-pool.numbers, -scores))
    best = [place for place in order[:DEPTH].tolist() if np.isfinite(scores[place])]
    if model is None or len(best) < 2:
        return scores
    try:
        encoder = model.encoder(wait=False)
    except vectors.ModelUnavailableError:
        return scores
    query = query[:_MAX_CHARACTERS]
    if not encoder.can_read(query):
        return scores
    context = [place for place in pool.before[best] if place >= 0]
    stored = passages.read(tx, pool.numbers[[*best, *context]].tolist())

    def with_context(place: int) -> str:
        author, text = stored.get(pool.numbers[place], (None, ""))
        previous = pool.numbers[pool.before[place]] if pool.before[place] >= 0 else -1
        questions = _QUESTION.findall(stored.get(previous, (None, ""))[1])
        asked = "".join(questions)[-_MAX_CHARACTERS // 2 :]
        speaker = f"{author}: " if author else ""
        return f"{asked} {speaker}{snippet(text, query, _MAX_CHARACTERS)}".strip()

    texts = {place: text for place in best if encoder.can_read(text := with_context(place))}
    if not texts:
        return scores
    logits = np.array(list(_readers.map(partial(encoder.relevance, query), texts.values())))
    relevance = np.zeros(len(scores))
    # Only the better half gains, so an unread neighbour of a good passage can overtake the rest.
    relevance[list(texts)] = np.maximum(logits - np.median(logits), 0)
    merit = scores + reconsidered(pool, evidence, relevance)
    # They trade scores among themselves, so a passage that the model cannot read keeps its rank.
    places = order[np.isfinite(scores[order]) & ~np.isin(order, list({*best} - {*texts}))]
    rescored = scores.copy()
    untied = scores[places] - 1e-9 * np.arange(len(places))
    rescored[places[np.argsort(-merit[places], kind="stable")]] = untied
    return rescored


def prefetch(app: App) -> None:
    if model := _model(app):
        model.prepare_in_background()


def problem(app: App) -> vectors.ModelUnavailableError | None:
    model = _model(app)
    return model.problem if model else None


def _model(app: App) -> LocalModel | None:
    """Turning embeddings off turns this off too, so that no model is downloaded at all."""
    if app.settings.rerank_model.lower() == "off" or vectors.model_id(app) is None:
        return None
    model = local_model(app.settings.cache, app.settings.rerank_model, is_reranker=True)
    model.idle_seconds = IDLE_SECONDS
    return model
