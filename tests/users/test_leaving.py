"""Deleting an account in the running product."""

import asyncio

import httpx2
import pytest
from playwright.sync_api import expect
from temporalio.client import Client

from lifeloom.core import clock
from tests.agent.conftest import MAIL, calling
from tests.harness.browser import signed_in
from tests.harness.servers import wait_until


def held_by_temporal(instance, user_id, *subjects):
    async def listed():
        client = await Client.connect(instance.addresses.temporal_address)
        names = [each.id async for each in await client.list_schedules()]
        names += [each.id async for each in client.list_workflows("ExecutionStatus = 'Running'")]
        return {name for name in names if name.endswith((f"-user-{user_id}", *subjects))}

    return asyncio.run(listed())


def test_schedules_workflows_and_streams_end_with_the_account(instance, model):
    person = instance.new_person()
    person.use(model)
    person.ok(
        "PATCH", "/settings/agent", json={"smtp_url": "smtp://me%40example.com:x@127.0.0.1:1"}
    )
    model.chat = calling(("send_email", MAIL))
    approval_id = person.write("/chat", message="Write to Ann")["approvals"][0]["id"]
    todo = person.write("/todos", title="Later", due_at=f"{clock.now().year + 1}-06-01T09:00:00Z")
    user_id = person.user_id
    expected = {f"digest-user-{user_id}", f"reminder-{todo['id']}", f"approval-{approval_id}"}
    wait_until(lambda: expected <= held_by_temporal(instance, user_id, approval_id, todo["id"]))
    assert person.post("/me/deletion", json={"name": "someone else"}).status_code == 422
    with person.stream("GET", "/live") as live:
        lines = live.iter_lines()
        next(lines)
        instance.owner.ok("DELETE", f"/users/{user_id}")
        with pytest.raises(httpx2.RemoteProtocolError):
            list(lines)
    wait_until(lambda: not held_by_temporal(instance, user_id, approval_id, todo["id"]))
    assert instance.owner.settle()["failed"] == 0
    with person.transaction() as tx:
        assert tx.sql("SELECT count(*) FROM users").scalar() == 0
    assert instance.owner.delete(f"/users/{instance.owner.user_id}").status_code == 409


def test_from_an_invitation_to_leaving(instance, browser):
    with signed_in(browser, instance.owner) as page:
        page.goto("/settings/users")
        page.get_by_label("Name", exact=True).fill("<b>Noor</b>")
        page.get_by_label("Allowance").first.fill("50000")
        page.get_by_role("button", name="Invite").click()
        expect(page.get_by_label("Send them this link")).to_be_visible()
        link = page.get_by_label("Send them this link").input_value()
        page.goto(link)
        page.goto("/settings/account")
        expect(page.get_by_text("This browser")).to_be_visible()
        page.get_by_label("Type <b>Noor</b> to confirm").fill("<b>Noor</b>")
        page.get_by_role("button", name="Delete your account").click()
        page.wait_for_url("**/signin")
    instance.owner.write("/users", name="<b>Noor</b>")  # the name is free again


def test_deleting_a_row_never_scans_a_table_for_what_points_at_it(account):
    """Or deleting an account would take time by the square of its size."""
    with account.transaction() as tx:
        unindexed = tx.sql(
            "SELECT conname FROM pg_constraint WHERE contype = 'f' "
            "AND confrelid <> 'users'::regclass AND NOT EXISTS "
            "(SELECT FROM pg_index WHERE indrelid = conrelid AND indkey[0] = conkey[1])"
        )
        assert list(unindexed.scalars()) == []
