"""Embeddings from an OpenAI-compatible endpoint."""

import time
from collections.abc import Sequence
from itertools import batched

import httpx2
import numpy as np
from numpy.typing import NDArray

from lifeloom.services.search.encoders.store import ModelUnavailableError

BATCH = 10  # the most that every known provider accepts
PATIENT_SECONDS = 120
HURRIED_SECONDS = 3
PAUSE_SECONDS = 15


class Endpoint:
    def __init__(self, base_url: str, api_key: str | None, name: str) -> None:
        self.name = name
        self.problem: ModelUnavailableError | None = None
        self._url = base_url.rstrip("/") + "/embeddings"
        self._client = httpx2.Client(
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {}
        )
        self._paused_until = 0.0

    def embed(self, texts: Sequence[str], *, wait: bool) -> NDArray[np.float32]:
        """Without `wait`, a slow endpoint is unavailable, and one that just failed is not asked."""
        if self.problem and not wait and time.monotonic() < self._paused_until:
            raise self.problem.with_traceback(None)
        seconds = PATIENT_SECONDS if wait else HURRIED_SECONDS
        try:
            vectors = np.concatenate([self._ask(part, seconds) for part in batched(texts, BATCH)])
        except httpx2.HTTPStatusError as error:
            raise self._failed(f"HTTP {error.response.status_code}") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise self._failed(type(error).__name__) from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise self._failed("its answer is not one vector for each text") from None
        self.problem = None
        return vectors

    def _ask(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        inputs = [text.encode(errors="replace").decode() or " " for text in texts]
        body = {"model": self.name, "input": inputs, "encoding_format": "float"}
        answer = self._client.post(self._url, json=body, timeout=seconds).raise_for_status()
        items = sorted(answer.json()["data"], key=lambda item: item.get("index", 0))
        vectors = np.array([item["embedding"] for item in items], np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise ValueError
        return vectors

    def _failed(self, reason: str) -> ModelUnavailableError:
        self._paused_until = time.monotonic() + PAUSE_SECONDS
        self.problem = ModelUnavailableError(
            "The embedding endpoint failed for $name: $reason. Check LIFELOOM_EMBEDDING_BASE_URL, "
            "LIFELOOM_EMBEDDING_API_KEY and LIFELOOM_EMBEDDING_MODEL.",
            name=self.name,
            reason=reason,
        )
        return self.problem
