"""Embedding and reranking models: fetching, converting and running them."""
