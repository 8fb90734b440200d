"""The background job that gives passages their vectors, and starts again when the model changes."""

from datetime import datetime, timedelta
from uuid import UUID

from pgvector import HalfVector

from lifeloom.core import clock, outbox
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import all_user_ids
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import LifeloomError, PostponedError
from lifeloom.core.jobs import Hold, Job
from lifeloom.core.outbox import Task
from lifeloom.services.search import passages, vectors

KIND = "embed"
PASSAGES_AN_EVENT = 500  # about 150 pages; the rest are found by keyword only
PASSAGES_A_TURN = 256  # then a long document lets other events go first
FIRST_PAUSE = timedelta(seconds=10)
LONGEST_PAUSE = timedelta(minutes=15)

_LACKS_VECTOR = (
    "(SELECT model_label FROM passage_vectors v WHERE v.number = p.number) IS DISTINCT FROM %s"
)


class EmbeddingState(preferences.Preferences):
    """Kept in the database, since the worker meets the problems that the API reports."""

    group = "embedding"

    model: str | None = None
    problem: dict[str, str] | None = None
    failures: int = 0
    retry_at: datetime | None = None


def model_label(tx: Tx) -> int:
    return tx.label("embedding model", vectors.model_id(tx.app) or "")


def adopt_model(app: App) -> None:
    """At start-up: drop the vectors of any other model, and queue whatever lacks one."""
    model = vectors.model_id(app)
    for user_id in all_user_ids(app):
        with app.transaction(user_id) as tx:
            tx.serialise("embedding state")
            state = preferences.load(tx, EmbeddingState)
            if state == EmbeddingState(model=model):
                continue
            preferences.save(tx, EmbeddingState(model=model))
            if model is None:  # The vectors stay, in case the same model is turned on again.
                outbox.cancel_kind(tx, KIND)
            elif state.model != model:
                tx.sql("DELETE FROM passage_vectors WHERE model_label <> %s", model_label(tx))
                lacking = f"SELECT DISTINCT event_id FROM passages p WHERE {_LACKS_VECTOR}"
                outbox.enqueue(tx, KIND, tx.sql(lacking, model_label(tx)).scalars())
            outbox.wake(tx)


def _hold(tx: Tx) -> Hold | None:
    state = preferences.load(tx, EmbeddingState)
    if state.problem and state.retry_at and state.retry_at > clock.now():
        return Hold(LifeloomError(**state.problem), state.retry_at, counts_as_pending=False)
    return None


def _run(app: App, batch: list[Task]) -> None:
    user_id = batch[0].user_id
    with app.transaction(user_id) as tx:
        lacking = _lacking(tx, [task.subject for task in batch])
        texts = passages.read(tx, [number for number, _ in lacking[:PASSAGES_A_TURN]])
    try:
        found = vectors.embed_documents(app, user_id, [text for _, text in texts.values()])
    except vectors.ModelUnavailableError as error:
        with app.transaction(user_id) as tx:
            _note(tx, error)
        raise PostponedError(error.template, **error.values) from None
    with app.transaction(user_id) as tx:
        _note(tx, None)
        _store(tx, list(texts), found)
    with app.transaction(user_id) as tx:
        unfinished = {event_id for _, event_id in _lacking(tx, [task.subject for task in batch])}
        outbox.enqueue(tx, KIND, outbox.finish(tx, batch) & unfinished)


def _lacking(tx: Tx, event_ids: list[UUID]) -> list[tuple[int, UUID]]:
    """Passages without a vector: every event's first, then every event's second, and so on."""
    rows = tx.sql(
        "SELECT number, wanted FROM unnest(%s::uuid[]) wanted, LATERAL ("
        "SELECT number, row_number() OVER (ORDER BY number) AS place FROM ("
        "SELECT number FROM passages WHERE event_id = wanted ORDER BY number LIMIT %s) p "
        f"WHERE {_LACKS_VECTOR}) lacking ORDER BY place, number",
        event_ids,
        PASSAGES_AN_EVENT,
        model_label(tx),
    )
    return list(rows)


def _store(tx: Tx, numbers: list[int], found: vectors.Vectors) -> None:
    # A locked passage is being deleted. If that is rolled back, its task stays unfinished.
    tx.sql(
        "INSERT INTO passage_vectors SELECT user_id, number, %s, %s, vector "
        "FROM unnest(%s::integer[], %b::halfvec[]) AS new (wanted, vector), LATERAL ("
        "SELECT user_id, number FROM passages WHERE number = wanted FOR KEY SHARE SKIP LOCKED) p "
        "ON CONFLICT (user_id, number) DO UPDATE "
        "SET model_label = excluded.model_label, width = excluded.width, vector = excluded.vector",
        model_label(tx),
        found.shape[1],
        passages.array(numbers),
        [HalfVector(vector) for vector in found],
    )


def _note(tx: Tx, problem: LifeloomError | None) -> None:
    tx.serialise("embedding state")
    state = preferences.load(tx, EmbeddingState)
    if problem:
        pause = min(FIRST_PAUSE * 2 ** min(state.failures, 10), LONGEST_PAUSE)
        noted = EmbeddingState(
            model=state.model,
            problem=problem.stored(),
            failures=state.failures + 1,
            retry_at=clock.now() + pause,
        )
        preferences.save(tx, noted)
    elif state.problem:
        preferences.save(tx, EmbeddingState(model=state.model))


EMBED = Job(KIND, _run, batch=256, gather_seconds=3, hold=_hold)
