import threading
from types import SimpleNamespace

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from api.problems import handle_errors
from api.routing import FullTx, Router
from lifeloom.core.accounts.models import Scope
from lifeloom.core.errors import InvalidError
from lifeloom.services.todos.models import Todo


@pytest.mark.parametrize(
    ("scope", "fails", "status"),
    [(Scope.FULL, False, 204), (Scope.FULL, True, 422), (Scope.READ, False, 403)],
)
def test_a_route_commits_in_its_own_thread_unless_it_is_refused(account, scope, fails, status):
    router, same_thread = Router(), []

    @router.post("/todos", status_code=204)
    def add(tx: FullTx) -> None:
        thread = threading.current_thread()
        tx.insert(Todo(user_id=tx.user_id, title="water the plants"))
        tx.after_commit.append(lambda: same_thread.append(threading.current_thread() is thread))
        if fails:
            raise InvalidError("No.")

    api = FastAPI()
    api.state.lifeloom = account.app
    api.include_router(router)
    handle_errors(api)
    client = TestClient(api)
    client.app_state["principal"] = SimpleNamespace(
        user_id=account.user_id, scope=scope, credential=None
    )
    assert client.post("/todos").status_code == status
    with account.transaction() as tx:
        assert tx.sql("SELECT count(*) FROM todos").scalar() == (status == 204)
    assert same_thread == ([True] if status == 204 else [])
