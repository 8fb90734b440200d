"""Readies search in the process that answers queries, and says how ready it is."""

from dataclasses import dataclass

from lifeloom.core.accounts import preferences
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.services.search import embedding, rerank, vectors
from lifeloom.services.search.embedding import KIND, EmbeddingState


def start_search(app: App) -> None:
    """Returns once any re-embedding is queued; models download and load in the background."""
    embedding.adopt_model(app)
    vectors.keep_loaded(app)
    rerank.prefetch(app)


@dataclass(frozen=True)
class SearchStatus:
    mode: str  # hybrid or keyword
    model: str | None = None
    problem: LifeloomError | None = None  # why search by meaning is missing or incomplete


def search_status(tx: Tx) -> SearchStatus:
    model = vectors.model_id(tx.app)
    if model is None:
        return SearchStatus("keyword")
    stored = preferences.load(tx, EmbeddingState).problem
    if problem := LifeloomError(**stored) if stored else vectors.problem(tx.app):
        return SearchStatus("keyword", model, problem)
    waiting = tx.sql(
        "SELECT count(*) FROM outbox WHERE user_id = %s AND kind = %s", tx.user_id, KIND
    ).scalar_one()
    if not waiting:
        return SearchStatus("hybrid", model, rerank.problem(tx.app))
    incomplete = LifeloomError(
        "Items waiting for the search model: $count. Until it has read them, they are found by "
        "keyword only.",
        count=waiting,
    )
    started = tx.sql("SELECT EXISTS (SELECT FROM passage_vectors)").scalar_one()
    return SearchStatus("hybrid" if started else "keyword", model, incomplete)
