"""A real Radicale, a published calendar, and WeCom's schedule API."""

import hashlib
import json
import threading
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit
from wsgiref.simple_server import WSGIRequestHandler, make_server

import httpx2
import radicale
from radicale import config

from tests.harness.servers import FakeService

PASSWORD = "pässword"


class _Quiet(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass


class Radicale:
    """Its users are user0 to user19."""

    def __init__(self, folder):
        users = folder / "users"
        users.write_text("".join(f"user{n}:{PASSWORD}\n" for n in range(20)))
        auth = {"type": "htpasswd", "htpasswd_filename": str(users), "htpasswd_encryption": "plain"}
        storage = {"filesystem_folder": str(folder / "data")}
        settings = config.load()
        settings.update(
            {"auth": auth | {"delay": "0"}, "storage": storage}, "tests", privileged=True
        )
        self._application, self.methods, self._users = radicale.Application(settings), [], 0

    def __call__(self, environ, start):
        self.methods.append(environ["REQUEST_METHOD"])
        return self._application(environ, start)

    @contextmanager
    def running(self):
        with make_server("127.0.0.1", 0, self, handler_class=_Quiet) as server:
            self.origin = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            yield self
            server.shutdown()

    def new_user(self, *calendars):
        """A client of a new user's home, and the settings that connect to it."""
        name, self._users = f"user{self._users}", self._users + 1
        client = httpx2.Client(
            base_url=f"{self.origin}/{name}/", auth=(name, PASSWORD), verify=False
        )
        for calendar in calendars:
            body = (
                '<c:mkcalendar xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><set><prop>'
                f"<displayname>{calendar}</displayname></prop></set></c:mkcalendar>"
            )
            client.request("MKCALENDAR", f"{calendar}/", content=body.encode()).raise_for_status()
        return client, {"url": self.origin, "username": name, "password": PASSWORD}


class Published(FakeService):
    def __init__(self, body):
        self.body, self.redirects, self.statuses = body, {}, []

    def handle(self, exchange):
        tag = f'"{hashlib.sha256(self.body).hexdigest()}"'
        if target := self.redirects.get(exchange.path):
            answer = 302, b"", {"Location": target}
        elif exchange.headers.get("If-None-Match") == tag:
            answer = 304, b"", {}
        else:
            answer = 200, self.body, {"ETag": tag, "Content-Type": "text/calendar"}
        self.statuses.append(answer[0])
        exchange.reply(*answer)


class WeComSchedules(FakeService):
    """Errors come with status 200, and only the details have whole days and skipped dates."""

    def __init__(self):
        self.calendars, self.created = {"cal": []}, []

    def handle(self, exchange):
        url = urlsplit(exchange.path)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        answer = self._answer(url.path.removeprefix("/cgi-bin/"), query, exchange)
        failed = {"errcode": answer, "errmsg": "refused"}
        exchange.reply(200, failed if isinstance(answer, int) else {"errcode": 0} | answer)

    def _answer(self, path, query, exchange):
        if path == "gettoken":
            is_right = query == {"corpid": "corp", "corpsecret": "secret"}
            return {"access_token": "token", "expires_in": 7200} if is_right else 40001
        if query.get("access_token") != "token":
            return 40014
        if exchange.command != "POST":
            return 43002
        body = json.loads(exchange.body)
        if path == "oa/calendar/add" and {"summary", "color"} <= body["calendar"].keys():
            self.created.append(body["calendar"])
            self.calendars["new"] = []
            return {"cal_id": "new"}
        if path == "oa/schedule/get" and 0 < len(body["schedule_id_list"]) <= 1000:
            every = {s["schedule_id"]: s for each in self.calendars.values() for s in each}
            return {"schedule_list": [every[name] for name in body["schedule_id_list"]]}
        is_listing = path == "oa/schedule/get_by_calendar" and 1 <= body["limit"] <= 1000
        if is_listing and body["cal_id"] in self.calendars:
            page = self.calendars[body["cal_id"]][body["offset"] :][: body["limit"]]
            brief = ("schedule_id", "summary", "start_time", "end_time")
            return {"schedule_list": [{k: each[k] for k in brief} for each in page]}
        return 40058
