"""Embeddings for any feature: unit vectors, rotated by a secret of the user and the model.

Store `model_id` beside each vector, and compare only vectors of one user with equal ids.
"""

import contextlib
import threading
import time
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from lifeloom.core.app import App
from lifeloom.services.events.withholding import withheld
from lifeloom.services.search.encoders.endpoint import Endpoint
from lifeloom.services.search.encoders.local import LocalModel, local_model
from lifeloom.services.search.encoders.store import ModelUnavailableError as ModelUnavailableError
from lifeloom.services.search.rotation import rotate

type Vectors = NDArray[np.float32]

QUERY_CACHE_SECONDS = 30
# Everyday texts on scattered subjects. How close a query is to these shows what "unrelated" means
# for that query and model.
_UNRELATED = (
    "The committee will publish its annual report after the review.",
    "Thanks, that sounds good to me!",
    "Add two cups of flour and stir until smooth.",
    "Settings General About Help Version 2.4",
    "The river floods the valley every few years.",
    "He scored in the second half and the crowd went wild.",
    "Your subscription has been renewed.",
    "Copper conducts heat better than steel.",
    "委员会将在审议后公布年度报告。",
    "好的，没问题，到时候再说吧。",
    "这首诗写于唐代，描写了边塞的风光。",
    "首页 发现 消息 我的 更多",
    "这种植物喜欢阴凉潮湿的环境。",
    "楼上装修的声音吵了一整天。",
    "新款发动机的油耗降低了一成。",
    "孩子们在操场上排队做游戏。",
)
# Models put all strings that they cannot read close together, and close to any very short text.
_GIBBERISH = ("qwfp", "x7 k2", "AB40213", "mnbvc lkjh", "wordlike987")


def model_id(app: App) -> str | None:
    """Identifies the configured model, whether or not it works now. None when it is `off`."""
    model = _model(app)
    if isinstance(model, Endpoint):
        address = str(app.settings.embedding_base_url).rstrip("/")
        return f"{model.name}@{app.keyring.digest('endpoint', address).hex()[:10]}"
    return model.id if model else None


def embed_documents(app: App, user_id: int, texts: Sequence[str]) -> Vectors:
    """One row for each text. Waits for a download; raises `ModelUnavailableError`."""
    if not texts:
        return np.empty((0, 0), np.float32)
    texts = _sendable(app, user_id, texts)
    return rotate(_embed(app, texts, is_query=False, wait=True), _key(app, user_id))


def embed_query(app: App, user_id: int, text: str) -> Vectors | None:
    """One vector, or None at once if the model is off, downloading or failing."""
    try:
        return _query(app, user_id, text, int(time.monotonic() / QUERY_CACHE_SECONDS))
    except ModelUnavailableError:
        return None


def unrelated_similarity(app: App, user_id: int, query: Vectors) -> tuple[float, float]:
    """The similarity that `query` has to unrelated text, and how much that varies for this model.

    Models differ widely in both, so thresholds are best stated in these terms.
    """
    background, spread = _background(app, user_id)
    prose, gibberish = np.split((background * query).sum(axis=1), [len(_UNRELATED)])
    return float(max(prose.mean(), gibberish.mean())), spread


def without_gibberish(app: App, user_id: int, query: Vectors) -> tuple[Vectors, float]:
    """The part of `query` that gibberish does not share, and its similarity to unrelated text."""
    prose, gibberish = np.split(_background(app, user_id)[0], [len(_UNRELATED)])
    noise = gibberish.mean(axis=0)
    rest = query - noise * (noise @ query) / max(noise @ noise, 1e-12)
    return rest, float(prose.mean(axis=0) @ rest)


def problem(app: App) -> ModelUnavailableError | None:
    """Why this process last failed to use the model."""
    model = _model(app)
    return model.problem if model else None


def keep_loaded(app: App) -> None:
    """Load a local model in the background and keep it, in a process that answers searches."""
    model = _model(app)
    if isinstance(model, LocalModel):
        model.idle_seconds = None

        def load() -> None:
            with contextlib.suppress(ModelUnavailableError):  # `problem` reports it.
                model.encoder(wait=True)

        threading.Thread(target=load, daemon=True).start()


@cache
def _model(app: App) -> LocalModel | Endpoint | None:
    settings = app.settings
    if settings.embedding_model.lower() == "off":
        return None
    if settings.embedding_base_url:
        key = settings.embedding_api_key.get_secret_value() if settings.embedding_api_key else None
        return Endpoint(settings.embedding_base_url, key, settings.embedding_model)
    return local_model(settings.cache, settings.embedding_model, is_reranker=False)


def _key(app: App, user_id: int) -> bytes:
    return app.keyring.derive(f"rotation:{user_id}:{model_id(app)}")


def _sendable(app: App, user_id: int, texts: Sequence[str]) -> Sequence[str]:
    """An endpoint gets no fresh code."""
    if not isinstance(_model(app), Endpoint):
        return texts
    with app.transaction(user_id) as tx:
        codes = withheld(tx)
    return [codes.mask(text) for text in texts]


def _embed(app: App, texts: Sequence[str], *, is_query: bool, wait: bool) -> Vectors:
    model = _model(app)
    if model is None:
        raise ModelUnavailableError(
            "Search by meaning is off. Unset LIFELOOM_EMBEDDING_MODEL to turn it on."
        )
    if isinstance(model, Endpoint):
        return model.embed(texts, wait=wait)
    encoder = model.encoder(wait=wait)
    prefix = encoder.manifest.query_prefix if is_query else encoder.manifest.document_prefix
    return np.stack([encoder.embed(prefix + text) for text in texts])


@lru_cache(maxsize=64)
def _query(app: App, user_id: int, text: str, period: int) -> Vectors:
    _background(app, user_id)  # Fails here, so that `unrelated_similarity` cannot.
    texts = _sendable(app, user_id, [text])
    vector: Vectors = rotate(_embed(app, texts, is_query=True, wait=False), _key(app, user_id))[0]
    vector.flags.writeable = False
    return vector


@cache
def _background(app: App, user_id: int) -> tuple[Vectors, float]:
    plain = _embed(app, _UNRELATED + _GIBBERISH, is_query=False, wait=False)
    vectors = rotate(plain, _key(app, user_id))
    pairs = np.einsum("ik,jk->ij", vectors, vectors)[np.triu_indices(len(_UNRELATED), 1)]
    return vectors, max(float(pairs.std()), 0.02)
