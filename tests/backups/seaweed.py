"""A real SeaweedFS on loopback, with one key."""

import json
import subprocess
from contextlib import contextmanager

from infra.processes import accepts
from infra.programs import Program, provide
from lifeloom.core.bucket import Bucket
from lifeloom.core.settings import Settings
from tests.harness.servers import free_port, wait_until

SEAWEEDFS = Program("SeaweedFS", "seaweedfs-4.18", {"seaweedfs": ("4.18", "hfc2019e_0")}, "skip")
LOOPBACK = "127.0.0.1"
KEY, SECRET = "tests", "a-secret-for-tests"


@contextmanager
def seaweedfs(folder):
    """Yields the settings that reach its bucket."""
    weed = provide(SEAWEEDFS, Settings().cache, print) / "weed"
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": KEY, "credentials": credentials, "actions": ["Admin", "Read", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    options = ports | {
        "dir": folder,
        "ip": LOOPBACK,
        "ip.bind": LOOPBACK,
        "master.telemetry": "false",
        "master.electionTimeout": "500ms",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 50,
        "filer.localSocket": folder / "filer.sock",
        "s3.localSocket": folder / "s3.sock",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    command = [weed, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        wait_until(lambda: accepts(LOOPBACK, ports["s3.port"]) or server.poll() is not None)
        assert server.poll() is None, (folder / "log").read_text()
        settings = {
            "s3_endpoint": f"http://{LOOPBACK}:{ports['s3.port']}",
            "s3_bucket": "lifeloom",
            "s3_access_key_id": KEY,
            "s3_secret_access_key": SECRET,
        }
        Bucket(Settings(**settings)).put("first", b"SeaweedFS makes a bucket at its first write.")
        yield settings
    finally:
        server.kill()
        server.wait()
