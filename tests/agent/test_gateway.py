import ssl
import subprocess
import threading
from dataclasses import replace
from ipaddress import ip_network

import pytest
from aiosmtpd.smtp import AuthResult
from langgraph.checkpoint.postgres.base import MIGRATIONS

from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import owner_id
from lifeloom.core.errors import ConflictError, InvalidError, LifeloomError
from lifeloom.core.network import Reach
from lifeloom.core.paging import Paging
from lifeloom.features.web.search import SearchKeys
from lifeloom.services.gateway import approvals, audit, execution
from lifeloom.services.gateway.gateway import Call, Gateway
from lifeloom.services.gateway.models import Approval
from lifeloom.services.gateway.tool import (
    EVERY_DOOR,
    Arguments,
    Level,
    Origin,
    Result,
    Tool,
    ToolList,
)
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.remote.smtp import Mailer, send_mail
from tests.agent.conftest import MAIL
from tests.harness.mailbox import Mailbox
from tests.harness.servers import FakeService


def gateway(account, door="chat", tools=None, **settings):
    app = replace(account.app, settings=account.app.settings.model_copy(update=settings))
    return Gateway(app, account.user_id, tools or own_tools(), Origin(door))


def approve_and_run(gate, approval_id):
    with gate.app.transaction(gate.user_id) as tx:
        approvals.approve(tx, gate.tools, approval_id)
    execution.execute(gate.app, gate.user_id, gate.tools, approval_id)
    with gate.app.transaction(gate.user_id) as tx:
        return tx.need(Approval, approval_id)


def test_a_tool_with_no_declared_level_needs_approval(account):
    runs = []
    tool = Tool("mystery", "", Arguments, lambda *_: runs.append(1) or Result("ran"))
    gate = gateway(account, tools={"mystery": tool})
    outcome = gate.call(Call("mystery", {}))
    execution.execute(gate.app, gate.user_id, gate.tools, outcome.approval_id)
    assert (outcome.status, runs) == ("pending", [])
    assert (approve_and_run(gate, outcome.approval_id).status, runs) == ("executed", [1])


def test_a_write_needs_an_undo_and_a_cue_may_only_read():
    with pytest.raises(TypeError, match="undo"):
        Tool("write", "", Arguments, print, Level.WRITE)
    with pytest.raises(TypeError, match="only read"):
        Tool("send", "", Arguments, print, cue=own_tools()["get_recent"].cue)


def test_each_door_has_its_allow_list_and_a_job_can_only_suggest(account, mailbox):
    with account.transaction() as tx:
        preferences.change(tx, Mailer, mailbox.settings)
        preferences.change(tx, SearchKeys, {"brave_api_key": "key"})
    statuses = {door: gateway(account, door).call(Call("send_email", MAIL)) for door in EVERY_DOOR}
    assert {door: o.status for door, o in statuses.items()} == {
        "chat": "pending",
        "mcp": "pending",
        "background": "suggested",
    }
    assert (
        gateway(account, "background").call(Call("web_search", {"query": "a"})).status == "refused"
    )
    suggestion = statuses["background"].approval_id
    with pytest.raises(ConflictError), account.transaction() as tx:
        approvals.approve(tx, own_tools(), suggestion)
    with account.transaction() as tx:
        approvals.start(tx, suggestion)
        assert len(audit.list_entries(tx, Paging()).items) == 5
    assert mailbox.mails == []
    assert (
        approve_and_run(gateway(account), suggestion).status == "executed"
        and len(mailbox.mails) == 1
    )


def test_reads_run_in_parallel(account):
    meeting = threading.Barrier(3, timeout=10)
    tool = Tool("meet", "", Arguments, lambda *_: Result(str(meeting.wait())), Level.READ)
    outcomes = gateway(account, tools={"meet": tool}).call_all([Call("meet", {})] * 3)
    assert sorted(outcome.result.text for outcome in outcomes) == ["0", "1", "2"]


def test_a_write_that_breaks_is_rolled_back_and_audited(account):
    def run(tx, arguments, origin):
        own_tools()["create_todo"].run(tx, arguments, origin)
        tx.flush()
        raise RuntimeError("private words")

    gate = gateway(account, tools={"create_todo": replace(own_tools()["create_todo"], run=run)})
    assert "private" not in gate.call(Call("create_todo", {"title": "x"})).result.text
    with account.transaction() as tx:
        assert tx.sql("SELECT count(*) FROM todos").scalar() == 0
        assert [entry.outcome for entry in audit.list_entries(tx, Paging()).items] == ["failed"]


def test_an_overdue_request_cannot_be_approved_even_before_its_workflow_notices(
    account, mailbox, time_travel
):
    with account.transaction() as tx:
        preferences.change(tx, Mailer, mailbox.settings)
    gate = gateway(account)
    early, late = (gate.call(Call("send_email", MAIL)).approval_id for _ in range(2))
    time_travel.advance(hours=23, minutes=59)
    assert approve_and_run(gate, early).status == "executed"
    time_travel.advance(minutes=1)
    with pytest.raises(ConflictError, match="expired"):
        approve_and_run(gate, late)


def test_commands_are_off_by_default_and_for_the_owner_only(account, app):
    call = Call("run_command", {"command": "true"})
    owner = replace(account, user_id=owner_id(app))
    assert gateway(owner).call(call).status == "refused"
    assert gateway(account, run_command=True).call(call).status == "refused"
    assert gateway(owner, "mcp", run_command=True).call(call).status == "refused"
    assert gateway(owner, run_command=True).call(call).status == "pending"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ('echo "[$LIFELOOM_LLM_API_KEY]" >&2; exit 3', "Exit code 3.\n[]"),
        ("echo begun; sleep 30", "Stopped at the time limit.\nbegun"),
        ("yes", "The rest of the output was dropped."),
    ],
)
def test_a_command_has_limits_and_no_secrets(account, app, monkeypatch, command, words):
    monkeypatch.setenv("LIFELOOM_LLM_API_KEY", "secret")
    gate = gateway(replace(account, user_id=owner_id(app)), run_command=True)
    asked = gate.call(Call("run_command", {"command": command, "seconds": 1}))
    outcome = approve_and_run(gate, asked.approval_id).outcome
    assert words in outcome and len(outcome) < 17_000


class FakeSearch(FakeService):
    tavily_status = 200

    def handle(self, exchange):
        page = {"title": "Guilin", "url": "https://example.com/guilin"}
        if (exchange.command, exchange.path, exchange.headers["authorization"]) == (
            "POST",
            "/search",
            "Bearer t",
        ):
            exchange.reply(
                self.tavily_status, {"results": [page | {"content": "From Tavily", "score": 1}]}
            )
        elif (
            exchange.path.startswith("/res/v1/web/search?q=")
            and exchange.headers["x-subscription-token"] == "b"
        ):
            is_too_long = exchange.path.count("+") >= 50
            exchange.reply(
                422 if is_too_long else 200,
                {"web": {"results": [page | {"description": "From Brave"}]}},
            )
        else:
            exchange.reply(401, {})


@pytest.mark.parametrize(
    ("keys", "tavily_status", "words"),
    [
        ({}, 200, "not available"),
        ({"tavily_api_key": "t", "brave_api_key": "b"}, 200, "From Tavily\n</external>"),
        ({"tavily_api_key": "t", "brave_api_key": "b"}, 432, "From Brave"),
        ({"brave_api_key": "b"}, 200, "From Brave"),
        ({"tavily_api_key": "t"}, 429, "Tavily answered 429"),
    ],
)
def test_web_search(account, keys, tavily_status, words):
    with account.transaction() as tx:
        preferences.change(tx, SearchKeys, keys)
    with FakeSearch() as web:
        web.tavily_status = tavily_status
        gate = gateway(account, tavily_url=web.origin, brave_url=web.origin)
        assert words in gate.call(Call("web_search", {"query": "go " * 80})).result.text


@pytest.mark.filterwarnings("ignore:Requiring AUTH")  # aiosmtpd overlooks implicit TLS
@pytest.mark.parametrize("scheme", ["smtps", "smtp"])
def test_mail_goes_over_verified_tls_with_a_login(tmp_path, monkeypatch, scheme):
    certificate = tmp_path / "server.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test"
    request += " -addext subjectAltName=DNS:localhost"
    subprocess.run(
        [*request.split(), "-keyout", certificate, "-out", certificate],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    tls = (
        {"ssl_context": context, "auth_require_tls": False}
        if scheme == "smtps"
        else {"tls_context": context}
    )

    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=tuple(login) == (b"me@example.com", b"p/ss"), handled=False)

    with Mailbox(authenticator=check, auth_required=True, **tls) as server:
        mailer = Mailer(
            smtp_url=server.settings["smtp_url"]
            .replace("smtp://", f"{scheme}://me%40example.com:p%2Fss@")
            .replace("127.0.0.1", "localhost")
        )
        guest = Reach(False, (ip_network("127.0.0.1/32"),))  # connects by address, not by name
        with pytest.raises(LifeloomError, match="certificate"):
            send_mail(mailer, ["ann@example.com"], "你好", "text", Reach(True))
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert send_mail(
            mailer, ["ann@example.com", "nobody@example.com"], "你好", "text", guest
        ) == ["nobody@example.com"]
    assert [(mail["From"], mail["Subject"]) for mail in server.mails] == [
        ("me@example.com", "你好")
    ]


def test_the_checkpoint_library_still_has_the_schema_that_our_migration_made():
    assert len(MIGRATIONS) == 10


def test_a_function_becomes_a_tool():
    tools = ToolList()

    @tools.outside()
    def greet(tx, name: str, times: int = 1, *, origin: Origin):
        """Greet
        someone."""
        return Result(f"{name * times} {origin.door}")

    [tool] = tools
    assert (tool.name, tool.description, tool.doors) == ("greet", "Greet someone.", {"chat"})
    assert tool.schema["function"]["parameters"]["required"] == ["name"]
    assert tool.run(None, tool.parse({"name": " a ", "times": 2}), Origin("mcp")).text == "aa mcp"


def test_every_tool_refuses_an_unknown_argument():
    for tool in own_tools().values():
        with pytest.raises(InvalidError, match="Unknown arguments: colour, size"):
            tool.parse({"colour": "red", "size": 1})


def test_unknown_arguments_are_found_at_any_depth_of_an_outside_schema():
    stop = {"properties": {"city": {}, "then": {"anyOf": [{"$ref": "#/$defs/Stop"}, True]}}}
    stops = {"items": {"$ref": "#/$defs/Stop"}}
    properties = {"stops": stops, "notes": {"type": "object"}, "loop": {"$ref": "#/$defs/Loop"}}
    schema = {"properties": properties, "$defs": {"Stop": stop, "Loop": {"$ref": "#/$defs/Loop"}}}
    tool = Tool("route", "", Arguments, print, parameters=schema)
    tool.parse({"stops": [{"city": "a", "then": {"city": "b"}}], "notes": {"x": 1}, "loop": {}})
    with pytest.raises(InvalidError, match=r"stops.0.then.town. The known .* stops.0.then.city"):
        tool.parse({"stops": [{"then": {"town": "b"}}]})


def test_null_stands_for_an_argument_that_is_left_out():
    chosen = own_tools()["list_items"].parse({"query": None, "cursor": None, "author": "Ann"})
    assert (chosen.query, chosen.cursor, chosen.author) == ("", "", "Ann")
