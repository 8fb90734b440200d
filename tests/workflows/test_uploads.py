"""An upload's run, as the Temporal UI shows it."""

import uuid

from lifeloom.core.outbox import Urgency
from tests.harness.fake_model import ANALYSIS, Fail
from tests.harness.servers import wait_until
from tests.harness.temporal import ended, run_of
from tests.pictures import screenshot
from tests.proofs import samples


def picture(text=None):
    return screenshot([text or uuid.uuid4().hex], (400, 120))


def workflow_of(person, upload_id):
    return person.read(f"/uploads/{upload_id}")["workflow_id"]


def test_a_screenshot_is_read_analysed_and_followed_up_in_one_run(instance, person, model):
    person.use(model)
    model.analyse = lambda asked: (
        ANALYSIS
        | {
            "dates": [{"what": "Dentist", "when": "2099-03-01"}],
            "payments": [{"amount": "12.50", "kind": "expense"}],
        }
    )
    upload_id = person.upload(picture("Pomegranate"), "quince.png")
    assert workflow_of(person, upload_id) == f"upload-{upload_id}"
    run = ended(instance, f"upload-{upload_id}")
    assert run.status == "COMPLETED"
    assert run.steps == ["read_upload", "analyse_image", "embed", "find_dates", "find_payments"]
    assert not any(word in run.history for word in ("Pomegranate", "quince", "marmalade"))


def test_only_the_owner_gets_the_link_to_the_run(instance, person):
    for who, is_linked in ((instance.owner, True), (person, False)):
        upload_id = who.upload(uuid.uuid4().hex.encode(), "note.txt")
        page = who.get(f"{instance.url}/uploads/{upload_id}").text
        assert (f"/namespaces/default/workflows/upload-{upload_id}" in page) == is_linked
        who.delete(f"/uploads/{upload_id}")


def test_attempts_are_temporals_and_an_outage_outlasts_them(instance, person, model):
    person.use(model)
    model.outage = Fail(503, "quoting the pomegranate", {"Retry-After": "1"})
    name = workflow_of(person, person.upload(picture()))
    wait_until(lambda: len(model.requests) >= 7)
    assert run_of(instance, name).status == "RUNNING"
    model.outage = None
    run = ended(instance, name)
    assert run.status == "COMPLETED" and run.attempts["analyse_image"] == 3
    assert "UnavailableError" in run.history and "pomegranate" not in run.history
    assert not person.settle()["failed"]


def test_a_failure_ends_as_failed_and_a_retry_goes_on_from_that_step(instance, person, model):
    person.use(model)
    model.analyse = lambda asked: Fail(400, "quoting the pomegranate")
    upload_id = person.upload(picture("Walnut"))
    run = ended(instance, f"upload-{upload_id}")
    assert run.status == "FAILED" and "RejectedError" in run.history
    assert "pomegranate" not in run.history
    [failure] = person.items("/failures")
    assert failure["workflow_id"] == f"upload-{upload_id}" and "pomegranate" in failure["error"]
    assert person.settle()["failed"] == 1 and person.search("walnut")
    model.analyse = lambda asked: ANALYSIS
    person.write(f"/uploads/{upload_id}/retry")
    assert not person.settle()["failed"]
    run = ended(instance, f"upload-{upload_id}")
    assert (run.status, run.steps) == ("COMPLETED", ["analyse_image", "embed"])


def test_with_no_model_the_run_ends_and_a_later_one_analyses(instance, person, model):
    name = workflow_of(person, person.upload(picture()))
    run = ended(instance, name)
    assert (run.status, run.steps) == ("COMPLETED", ["read_upload", "embed"])
    person.use(model)
    person.settle()
    assert ended(instance, name).steps == ["analyse_image", "embed"]


def test_a_refused_key_puts_the_work_off_and_fails_nothing(instance, person, model):
    person.use(model, api_key="wrong")
    name = workflow_of(person, person.upload(picture()))
    assert ended(instance, name).status == "COMPLETED"
    status = person.read("/status")
    assert (status["model"]["state"], status["failed"], len(model.requests)) == ("paused", 0, 1)
    person.use(model)
    person.settle()
    assert person.search("marmalade")


def test_a_mailbox_is_an_import(instance, person):
    upload_id = person.upload(samples.mailbox("old", 3), "old.mbox")
    assert workflow_of(person, upload_id) == f"import-{upload_id}"
    assert ended(instance, f"import-{upload_id}").steps == ["import_batch"]
    assert len(person.read(f"/uploads/{upload_id}")["event_ids"]) == 3


def test_an_outage_holds_few_workflows_and_reading_goes_on(person, model):
    person.use(model)
    model.outage = Fail(503, headers={"Retry-After": "120"})
    files = [("file", ("s.png", picture())) for _ in range(20)]
    person.ok("POST", "/uploads/batch", files=files)
    wait_until(lambda: person.read("/status")["pending_by_kind"].get("analyse") == 20, 120)
    with person.transaction() as tx:
        held = "SELECT urgency FROM outbox WHERE kind = 'analyse' AND workflow_id IS NOT NULL"
        assert tx.sql(held).scalars().all() == [Urgency.BULK] * 8
    assert len(model.requests) <= 8


def test_an_import_from_the_command_line_is_bulk(instance, person, tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.md").write_text(f"Note {number}")
    assert instance.run("import", tmp_path, "--wait", TOKEN=person.token).returncode == 0
    assert ended(instance, person.items("/uploads")[0]["workflow_id"]).steps == ["read_upload"]


def test_deleting_an_upload_in_flight_is_no_failure(instance, person, model):
    person.use(model)
    upload_ids = []

    def delete_first(asked):
        person.ok("DELETE", f"/uploads/{wait_until(lambda: upload_ids)[0]}")
        return ANALYSIS

    model.analyse = delete_first
    upload_ids.append(person.upload(picture()))
    assert ended(instance, f"upload-{upload_ids[0]}").status == "COMPLETED"
    assert not person.settle()["failed"]
