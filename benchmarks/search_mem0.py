"""The baseline of `search_speed`: mem0 with its default store, no inference, and our embedder.

Runs in an environment of its own. Arguments: the prepared model's folder, a scratch folder, and the
numbers of documents and of queries. Prints a line once the documents are stored, waits for a line,
and then prints each search's seconds as JSON.
"""

import importlib
import json
import os
import sys
import time
from itertools import batched
from pathlib import Path
from typing import Any

from benchmarks.search_corpus import documents, queries
from lifeloom.services.search.encoders.encoder import Encoder


class Embedder:
    def __init__(self, folder: Path) -> None:
        self.encoder = Encoder(folder)

    def embed(self, text: str, memory_action: str | None = None) -> Any:
        return self.encoder.embed(text).tolist()

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[Any]:
        return [self.embed(text) for text in texts]


def main(model: str, scratch: str, document_count: str, query_count: str) -> None:
    # mem0 builds OpenAI clients when it starts. Neither is ever called.
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=scratch, OPENAI_API_KEY="unused")
    embedder = Embedder(Path(model))
    store = {"path": f"{scratch}/store", "embedding_model_dims": embedder.encoder.manifest.width}
    memory = importlib.import_module("mem0").Memory.from_config({"vector_store": {"config": store}})
    memory.embedding_model = embedder
    for batch in batched(documents(int(document_count)), 100):
        messages = [{"role": "user", "content": document["text"]} for document in batch]
        memory.add(messages, user_id="owner", infer=False)
    print("stored", flush=True)
    input()
    seconds = []
    for query in queries(int(query_count)):
        began = time.perf_counter()
        found = memory.search(query, filters={"user_id": "owner"}, top_k=10)
        seconds.append(time.perf_counter() - began)
        assert found["results"], query
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
