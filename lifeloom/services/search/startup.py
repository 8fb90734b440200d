"""Readies search in the process that answers queries."""

from lifeloom.core.app import App
from lifeloom.services.search import embedding, rerank, vectors


def start_search(app: App) -> None:
    """Returns once any re-embedding is queued; models download and load in the background."""
    embedding.adopt_model(app)
    vectors.keep_loaded(app)
    rerank.prefetch(app)
