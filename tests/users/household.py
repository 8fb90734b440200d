"""An API in this process with a database of its own. No worker runs, so nothing changes unasked."""

import io
import re
import socket
import threading
import zipfile
from contextlib import contextmanager

import httpx2
import uvicorn
from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from api import console, hooks
from api.android import routers as android
from api.routing import routers_in
from api.server import create_api
from lifeloom.core.accounts.credentials import issue
from lifeloom.core.accounts.models import Scope
from lifeloom.core.app import App
from lifeloom.core.database import connect_as_given
from lifeloom.core.schema import prepare_database
from lifeloom.core.settings import Settings
from tests.conftest import Account
from tests.harness.instance import FAKES
from tests.harness.servers import wait_until
from tests.users.examples import example, takes_id

DATABASE = "household"


class Member(Account):
    def __init__(self, home, user_id):
        super().__init__(home.app, user_id)
        self._home = home
        with self.transaction() as tx:
            self.token = issue(tx, "api")[1]
            self.phone_token = issue(tx, "api", "phone", Scope.DEVICE)[1]

    def ok(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        answer = self._home.client.request(method, f"/api/v1{path}", headers=headers, **options)
        assert answer.is_success, f"{path}: {answer.text}"
        return answer.json() if answer.content else None


class Household:
    def __init__(self, app, api, client):
        self.app, self.client = app, client
        undocumented = FastAPI()
        for router in (*routers_in(console), android.router, hooks.router):
            undocumented.include_router(router)
        self._operations, self._definitions = {}, {}
        for schema in (undocumented.openapi(), api.openapi()):
            self._operations |= schema["paths"]
            self._definitions |= schema["components"]["schemas"]
        self.routes = [
            (method, route.path_format)
            for route in iter_route_contexts(api.routes)
            for method in sorted(route.methods or ())
            if method != "HEAD"
        ]

    def request_for(self, method, path, choose, choose_in_path=None):
        operation = self._operations.get(path, {}).get(method.lower(), {})
        request = {"method": method, "url": path, "params": {}}
        for parameter in operation.get("parameters", []):
            name, schema = parameter["name"], parameter["schema"]
            if parameter["in"] == "path":
                value = example(schema, name, choose_in_path or choose, self._definitions)
                request["url"] = request["url"].replace(f"{{{name}}}", str(value))
            elif parameter["in"] == "query" and (
                parameter["required"] or name == "q" or takes_id(schema, name, self._definitions)
            ):
                request["params"][name] = example(schema, name, choose, self._definitions)
        for media, content in operation.get("requestBody", {}).get("content", {}).items():
            body = example(content.get("schema", {}), "", choose, self._definitions)
            request["json" if "json" in media else "data"] = body
        return request

    def send(self, request, user):
        """The status, and the answer as text: of a live stream its start, of a zip its files."""
        url = re.sub("^/device", f"/d/{user.phone_token if user else 'none'}", request["url"])
        headers = {"Accept": "application/json"}
        if user:
            headers["Authorization"] = f"Bearer {user.token}"
        self.client.cookies.clear()
        with self.client.stream(**request | {"url": url}, headers=headers) as answer:
            media = answer.headers.get("content-type", "")
            content = next(answer.iter_bytes(), b"") if "event-stream" in media else answer.read()
        if "zip" in media:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                content = b"".join(n.encode() + archive.read(n) for n in archive.namelist())
        return answer.status_code, f"{answer.headers.raw}{content.decode(errors='replace')}"


@contextmanager
def household(instance, folder, database=DATABASE):
    with connect_as_given(instance.superuser_url()) as connection:
        connection.execute(f"CREATE DATABASE {database}")
    nowhere = f"{instance.url}/nowhere"
    settings = Settings(
        home=folder / "home",
        key_file=folder / "key.json",
        ocr=False,
        embedding_model="off",
        guest_networks=FAKES,
        wecom_bot_url=nowhere.replace("http", "ws"),
        **dict.fromkeys(("garmin_url", "slack_url", "wecom_url"), nowhere),
    )
    url = instance.superuser_url(database)
    app = App.open(settings, url, prepare_database(settings, url))
    api, listening = create_api(app), socket.create_server(("127.0.0.1", 0))
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(api, lifespan="off", log_config=None, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    threading.Thread(target=server.run, args=[[listening]], daemon=True).start()
    wait_until(lambda: server.started)
    origin = f"http://127.0.0.1:{listening.getsockname()[1]}"
    with httpx2.Client(base_url=origin, timeout=45, verify=False) as client:
        yield Household(app, api, client)
    server.should_exit = True
