import json
import logging
import subprocess
import sys

from prometheus_client.parser import text_string_to_metric_families

from lifeloom.core import metrics
from lifeloom.core.logs import JsonFormatter
from lifeloom.core.prometheus import exposition

NOISY = """
import logging, threading, warnings
from lifeloom.core.logs import configure_logging
configure_logging()
logging.getLogger("pypdf").warning("cannot read Gooseberry %s", "Gooseberry")
logging.getLogger("lifeloom.x").warning("%s failed", "read", exc_info=ValueError("Gooseberry"))
warnings.warn("Gooseberry")
thread = threading.Thread(target=int, args=["Gooseberry"])
thread.start(), thread.join()
open("Gooseberry")
"""


def samples(text):
    found = (each for family in text_string_to_metric_families(text) for each in family.samples)
    return {(each.name, *dict(sorted(each.labels.items())).values()): each.value for each in found}


def test_every_line_of_the_log_is_json_without_the_users_text():
    log = subprocess.run([sys.executable, "-c", NOISY], capture_output=True, text=True).stderr
    lines = list(map(json.loads, log.splitlines()))
    assert "Gooseberry" not in log and len(lines) == 5
    assert (lines[0]["logger"], lines[1]["message"]) == ("pypdf", "read failed")
    assert lines[4]["error"].startswith("FileNotFoundError (No such file or directory) at ")


def test_an_error_that_a_library_logs_as_its_message_is_described():
    record = logging.makeLogRecord({"name": "uvicorn.error", "msg": OSError(13, "Gooseberry")})
    record.levelname = "ERROR"
    assert "Permission denied" in json.loads(JsonFormatter().format(record))["error"]


def test_counts_from_several_processes_add_up(app):
    for seconds in (0.2, 3, 500):  # each flush stands for another process
        metrics.JOBS.observe("adding", "done", seconds=seconds)
        metrics.flush(app.engine)
    found = samples(exposition(app).decode())
    bucket = "lifeloom_job_seconds_bucket", "adding"
    assert [found[*bucket, le, "done"] for le in ("0.05", "0.25", "5.0", "+Inf")] == [0, 1, 2, 3]
    assert found["lifeloom_job_seconds_sum", "adding", "done"] == 503.2


def test_only_the_owner_reads_metrics_and_they_hold_no_text(instance, person):
    person.get("/search?q=Gooseberry"), person.get("/Gooseberry")
    person.delete("/skills/Gooseberry"), person.request("GOOSEBERRY", "/me")
    own = person.write("/tokens", name="mine", scope="metrics")["token"]
    owners = instance.owner.write("/tokens", name="Prometheus", scope="metrics")["token"]

    def read(token, path="/metrics"):
        return person.get(path, headers={"Authorization": f"Bearer {token}"})

    assert read(own).status_code == read(owners, "/me").status_code == 403
    text = read(owners).text
    found = samples(text)
    assert "gooseberry" not in text.lower() and found["lifeloom_users",] >= 2
    assert found[
        "lifeloom_http_request_seconds_count", "DELETE", "/api/v1/skills/{name:path}", "404"
    ]
