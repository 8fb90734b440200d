"""Starting, stopping and killing a whole instance."""

import os
import shutil
import socket
import subprocess

import httpx2
import psutil
import pytest

from infra import postgres
from infra.programs import TEMPORAL
from lifeloom.core.database import connect_as_given
from lifeloom.core.keyring import create_key_file
from tests.agent.conftest import MAIL, calling
from tests.harness.instance import LEAN, Instance
from tests.harness.mailbox import Mailbox
from tests.harness.servers import free_port, wait_until
from tests.pictures import screenshot


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def test_ctrl_c_stops_everything_and_the_key_is_guarded(tmp_path):
    own = Instance(tmp_path / ("数据 with a long name, " * 4), **LEAN)
    with own:
        assert "/signin?code=" in own.output and httpx2.get(own.addresses.temporal_ui).is_success
        own.owner.add("kept across restarts")
        processes = own.processes()
    assert (own.process.returncode, alive(processes)) == (0, [])
    assert own.key_file.stat().st_mode & 0o777 == 0o600
    assert "lifeloom up" in own.run("search", "kept").stderr
    assert own.run("doctor").returncode == 1

    original = own.key_file.rename(tmp_path / "original")
    missing = own.run("up")
    assert missing.returncode == 1 and "Put the key file back" in missing.stderr
    assert not own.key_file.exists()
    create_key_file(own.key_file)
    assert "not the one that encrypted this data" in own.run("up").stderr
    original.replace(own.key_file)
    with own:
        assert own.owner.search("restarts")


def test_up_names_the_remedy_for_a_second_run_a_taken_port_and_bad_settings(instance, tmp_path):
    assert "already running" in instance.run("up", PORT=free_port()).stderr
    assert instance.is_healthy()
    other = Instance(tmp_path)
    with socket.create_server(("127.0.0.1", other.port)):
        assert "LIFELOOM_PORT" in other.run("up").stderr
    assert "LIFELOOM_TIMEZONE" in other.run("up", TIMEZONE="Mars/Olympus").stderr
    assert "outside" in other.run("up", KEY_FILE=other.home / "key").stderr
    nowhere = {
        "DATABASE_URL": f"postgresql://a:hunter2@127.0.0.1:{free_port()}/a",
        "TEMPORAL_ADDRESS": "127.0.0.1:1",
    }
    refusal = other.run("up", **nowhere).stderr
    assert (
        "LIFELOOM_DATABASE_URL" in refusal
        and "hunter2" not in refusal
        and not other.key_file.exists()
    )


def test_killing_everything_loses_and_doubles_nothing_even_without_temporals_state(tmp_path, model):
    model.delay = 0.5
    with Mailbox() as mailbox, Instance(tmp_path, **LEAN, **model.environment) as own:
        own.owner.ok("PATCH", "/settings/agent", json=mailbox.settings)
        model.chat = calling(("send_email", MAIL))
        reply = own.owner.write("/chat", message="Write to Ann")
        ids = [own.owner.upload(screenshot([f"number {n}"], (300, 200))) for n in range(100)]
        wait_until(lambda: model.analyses)
        assert own.owner.read("/status")["pending"] > 30
        own.kill_all()
        shutil.rmtree(own.home / "temporal")
        model.delay = 0
        own.start()
        decision = {"decision": "approve", "arguments": {"body": "Edited"}}
        own.owner.write(f"/approvals/{reply['approvals'][0]['id']}/decision", **decision)
        assert own.owner.settle()["failed"] == 0
        events = own.owner.items("/events", kind="screenshot", limit=200)
        assert sorted(event["upload_id"] for event in events) == sorted(ids)
        assert all(event["summary"] for event in events)
        assert [mail.get_content().strip() for mail in mailbox.mails] == ["Edited"]
        assert (
            own.owner.items(f"/conversations/{reply['conversation_id']}/messages")[-1]["content"]
            == "Done."
        )


def test_a_killed_part_comes_back_and_a_mail_cut_short_is_not_sent_again(tmp_path, model):
    with Mailbox() as mailbox, Instance(tmp_path, **LEAN, **model.environment) as own:
        own.owner.ok("PATCH", "/settings/agent", json=mailbox.settings)
        model.chat = calling(("send_email", MAIL))
        reply = own.owner.write("/chat", message="Write to Ann")
        parts = [own.part(name) for name in ("PostgreSQL", "Temporal", "API")]
        for part in parts:
            part.kill()
        wait_until(lambda: not alive(parts) and own.is_healthy())
        mailbox.on_mail = lambda server: own.part("worker").kill()
        approval = f"/approvals/{reply['approvals'][0]['id']}"
        own.owner.write(f"{approval}/decision", decision="approve")
        own.owner.settle()
        assert (own.owner.read(approval)["status"], len(mailbox.mails)) == ("unknown", 1)

        survivors = own.processes()[1:]
        own.process.kill()  # only the supervisor
        own.process.wait()
        own.start()
        assert alive(survivors) == []
        assert (
            own.owner.write("/chat", message="Hm?", conversation_id=reply["conversation_id"])[
                "state"
            ]
            == "complete"
        )
    assert model.rejections == []


def test_existing_servers_can_be_used_instead(instance, tmp_path):
    with connect_as_given(instance.superuser_url()) as connection:
        connection.execute("CREATE DATABASE existing")
    address = instance.addresses.temporal_address
    temporal = TEMPORAL.prefix(instance.app.settings.cache) / "bin" / "temporal"
    subprocess.run(
        [temporal, "operator", "namespace", "create", "-n", "second", "--address", address],
        check=True,
    )
    servers = {"DATABASE_URL": instance.superuser_url("existing"), "TEMPORAL_ADDRESS": address}
    with Instance(tmp_path, TEMPORAL_NAMESPACE="second", **servers, **LEAN) as own:
        upload_id = own.owner.upload(screenshot(["a"], (300, 200)))
        own.owner.settle()
        assert own.owner.read(f"/uploads/{upload_id}")["event_ids"]
        assert not (own.home / "postgres").exists() and own.part("Temporal") is None


@pytest.mark.skipif(os.geteuid() != 0, reason="is about running as root")
def test_root_without_user_namespaces_runs_postgres_as_nobody(tmp_path, monkeypatch):
    (tmp_path / "unshare").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with Instance(tmp_path / "own", **LEAN) as own:
        assert own.part("PostgreSQL").uids().real == postgres.NOBODY
        assert own.owner.add("stored")
