"""A model on this machine: loaded when it is needed, and let go when it is not."""

import contextlib
import threading
import time
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from lifeloom.core import heap
from lifeloom.services.search.encoders import store
from lifeloom.services.search.encoders.store import ModelUnavailableError

if TYPE_CHECKING:
    from lifeloom.services.search.encoders.encoder import Encoder

IDLE_SECONDS = 30.0
RETRY_SECONDS = 300.0


class LocalModel:
    def __init__(self, cache_folder: Path, name: str, *, is_reranker: bool) -> None:
        self.name = name
        self.id = store.identity(name)
        self.idle_seconds: float | None = IDLE_SECONDS  # None keeps it loaded
        self._is_reranker = is_reranker
        self._folder = store.folder_of(cache_folder, name)
        self._lock = threading.Lock()
        self._encoder: Encoder | None = None
        self._used_at = 0.0
        self._fetch_after = self._load_after = 0.0
        self._fetch_problem: ModelUnavailableError | None = None
        self._load_problem: ModelUnavailableError | None = None

    @property
    def problem(self) -> ModelUnavailableError | None:
        """A failed download stops counting once any process has prepared the model."""
        return self._load_problem if self.is_prepared else self._fetch_problem

    @property
    def is_prepared(self) -> bool:
        return self._encoder is not None or store.is_prepared(self._folder)

    def prepare(self) -> None:
        """Download and convert the model if need be, however long that takes."""
        try:
            store.prepare(self._folder, self.name)
        except ModelUnavailableError as error:
            self._fetch_problem = error
            raise

    def prepare_in_background(self) -> None:
        def attempt() -> None:
            with contextlib.suppress(ModelUnavailableError):  # It is kept in `problem`.
                self.prepare()

        if not self.is_prepared and time.monotonic() >= self._fetch_after:
            self._fetch_after = time.monotonic() + RETRY_SECONDS
            threading.Thread(target=attempt, daemon=True).start()

    def encoder(self, *, wait: bool) -> "Encoder":
        """The loaded model. Without `wait`, one that is not downloaded yet is unavailable."""
        if not self.is_prepared:
            if not wait:
                self.prepare_in_background()
                raise ModelUnavailableError(
                    "The search model $name is still downloading. Try again in a few minutes.",
                    name=self.name,
                )
            self.prepare()
        with self._lock:
            self._used_at = time.monotonic()
            if self._encoder is None:
                if self._load_problem and not wait and self._used_at < self._load_after:
                    raise self._load_problem.with_traceback(None)
                try:
                    self._encoder, self._load_problem = self._load(), None
                except ModelUnavailableError as error:
                    self._load_problem, self._load_after = error, self._used_at + RETRY_SECONDS
                    raise
                heap.trim()
                threading.Thread(target=self._release_when_idle, daemon=True).start()
            return self._encoder

    def _load(self) -> "Encoder":
        from lifeloom.services.search.encoders.encoder import Encoder

        try:
            encoder = Encoder(self._folder)
            encoder.embed("check")
        except Exception as error:  # noqa: BLE001 - the native libraries share no base class
            raise ModelUnavailableError(
                "The search model $name does not load ($reason). Delete $folder to fetch it "
                "again, or choose another model.",
                name=self.name,
                reason=type(error).__name__,
                folder=self._folder,
            ) from None
        if encoder.manifest.is_reranker != self._is_reranker:
            raise ModelUnavailableError(
                "$name is the wrong kind of model. LIFELOOM_EMBEDDING_MODEL takes an embedding "
                "model, and LIFELOOM_RERANK_MODEL a cross-encoder.",
                name=self.name,
            )
        return encoder

    def _release_when_idle(self) -> None:
        while (idle := self.idle_seconds) is not None:
            with self._lock:
                remaining = self._used_at + idle - time.monotonic()
                if remaining <= 0:
                    self._encoder = None
                    heap.trim()
                    return
            time.sleep(remaining)


@cache
def local_model(cache_folder: Path, name: str, *, is_reranker: bool) -> LocalModel:
    """One for each process."""
    return LocalModel(cache_folder, name, is_reranker=is_reranker)
