"""A whole Lifeloom, started as a user starts it, and clients of it."""

import contextlib
import os
import signal
import subprocess
import sys
import uuid
from functools import cached_property
from pathlib import Path

import httpx2
import psutil

from infra.layout import Layout
from infra.processes import recorded_processes
from lifeloom.core.accounts.credentials import authenticate
from lifeloom.core.app import App
from lifeloom.core.keyring import read_keyring
from lifeloom.core.settings import Settings
from tests.harness.servers import free_port, wait_until

SHARED = Path(__file__).parents[3] / "shared"
LIFELOOM = str(Path(sys.executable).with_name("lifeloom"))
OWNER_TOKEN = "owner-token-for-tests"
FAKES = "127.0.0.1/32"  # where the fakes listen; other loopback addresses stay private
LEAN = {"OCR": "off", "EMBEDDING_MODEL": "off"}  # settings for a test that needs neither


class Person(httpx2.Client):
    """One user's client, with /api/v1 as its base."""

    def __init__(self, instance, token):
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(
            base_url=f"{instance.url}/api/v1", headers=headers, timeout=120, verify=False
        )
        self.instance, self.token = instance, token

    @cached_property
    def user_id(self):
        return authenticate(self.instance.app, self.token).user_id

    def transaction(self):
        return self.instance.app.transaction(self.user_id)

    def ok(self, method, path, **options):
        response = self.request(method, path, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def read(self, path, **parameters):
        return self.ok("GET", path, params=parameters)

    def items(self, path, **parameters):
        return self.read(path, **parameters)["items"]

    def write(self, path, **body):
        return self.ok("POST", path, json=body)

    def use(self, model, **settings):
        self.ok("PATCH", "/settings/model", json=model.settings | settings)

    def upload(self, data, name="screenshot.png"):
        return self.ok("POST", "/uploads", files={"file": (name, data)})["id"]

    def add(self, *texts, **fields):
        """Post one event for each text, and return their ids."""
        common = {"source": "test", "kind": "message", "occurred_at": "2026-03-01T09:00:00Z"}
        events = [
            common | {"external_id": uuid.uuid4().hex, "text": text} | fields for text in texts
        ]
        return self.write("/events", events=events)["ids"]

    def search(self, query, **parameters):
        return self.items("/search", q=query, **parameters)

    def settle(self, seconds=120):
        """Wait until no background work is pending, and return the status."""
        wait_until(lambda: not self.read("/status")["pending"], seconds, "background work")
        return self.read("/status")


class Instance:
    """Keyword arguments are LIFELOOM_ settings. As a context manager, it starts and stops."""

    def __init__(self, folder, command=(LIFELOOM,), **settings):
        self.folder, self.command, self.process = folder, command, None
        self.home, self.key_file, self.port = folder / "home", folder / "key.json", free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {
            "HOME": self.home,
            "KEY_FILE": self.key_file,
            "PORT": self.port,
            "OWNER_TOKEN": OWNER_TOKEN,
            "GARMIN_URL": f"{self.url}/no-garmin",  # no test may reach a real service
            "SLACK_URL": f"{self.url}/no-slack/",
            "WECOM_URL": f"{self.url}/no-wecom",
            "WECOM_BOT_URL": f"ws://127.0.0.1:{self.port}/no-wecom",
            "GUEST_NETWORKS": FAKES,
            **settings,
        }

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    @property
    def environment(self):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("LIFELOOM_")}
        return inherited | {f"LIFELOOM_{name}": str(value) for name, value in self.settings.items()}

    @property
    def output(self):
        return (self.folder / "up.log").read_text()

    @property
    def addresses(self):
        return Layout(self.home).addresses()

    @cached_property
    def owner(self):
        return Person(self, OWNER_TOKEN)

    @cached_property
    def app(self):
        """The running instance's database and files, for looking behind the API."""
        settings = Settings(home=self.home, key_file=self.key_file, owner_token=OWNER_TOKEN)
        return App.open(settings, self.addresses.database_url, read_keyring(self.key_file))

    def superuser_url(self, database="lifeloom"):
        return self.addresses.database_url.replace("lifeloom@/lifeloom", f"postgres@/{database}")

    def start(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        self.__dict__.pop("app", None)
        with (self.folder / "up.log").open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, "up"], env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        wait_until(lambda: "  Key " in self.output or self.process.poll() is not None, 600, "up")
        assert self.process.poll() is None, self.output
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            self.process.wait(90)

    def run(self, *arguments, stdin="", **settings):
        """Run a command against this home."""
        environment = self.environment | {f"LIFELOOM_{k}": str(v) for k, v in settings.items()}
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(
            command, env=environment, input=stdin, capture_output=True, text=True, timeout=300
        )

    def processes(self):
        supervisor = psutil.Process(self.process.pid)
        return [supervisor, *supervisor.children(recursive=True)]

    def part(self, name):
        """The process of PostgreSQL, Temporal, worker or API, if it is running."""
        return recorded_processes(Layout(self.home).run).get(name)

    def kill_all(self):
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.wait()

    def is_healthy(self):
        with contextlib.suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/api/health", verify=False).is_success
        return False

    def new_person(self):
        link = self.owner.write("/users", name=uuid.uuid4().hex)["sign_in_link"]
        with httpx2.Client(verify=False) as browser:
            browser.get(link)
            token = browser.post(f"{self.url}/api/v1/tokens", json={"name": "tests"}).json()[
                "token"
            ]
        return Person(self, token)

    def files_holding(self, *markers):
        """The files under the home that hold any marker in clear."""
        spellings = [m.encode(codec) for m in markers for codec in ("utf-8", "unicode_escape")]
        found = []
        for path in self.home.rglob("*"):
            with contextlib.suppress(OSError):
                if (
                    path.is_file()
                    and (data := path.read_bytes())
                    and any(s in data for s in spellings)
                ):
                    found.append(path)
        return found
