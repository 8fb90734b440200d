"""An invited user cannot make the server reach its private network or read its files."""

from ipaddress import ip_network

import httpx2
import pytest

from lifeloom.core import network
from lifeloom.core.errors import ForbiddenError
from lifeloom.core.network import Reach
from lifeloom.services.llm import answer_limit, wire
from lifeloom.services.llm.endpoint import Endpoint
from lifeloom.services.llm.errors import UnavailableError
from lifeloom.services.llm.messages import user_message
from lifeloom.services.notify import apprise
from lifeloom.services.notify.apprise_child import is_for_guests
from lifeloom.services.remote import webhooks
from lifeloom.services.sources.connector import connectors
from tests.harness.instance import FAKES
from tests.harness.servers import Sink

OWNER = Reach(True)
GUEST = Reach(False, (ip_network(FAKES),))
NO_ADDRESS = ("garmin", "outlook", "phone", "wecom_calendar")  # their forms ask for no server
REFUSAL = "private network"


def test_the_address_rules(monkeypatch):
    home = [ip_network("2a01:db8:1:2::/64")]
    monkeypatch.setattr(network, "attached_networks", lambda: home)
    private = """
        127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 169.254.1.1 224.0.0.1
        255.255.255.255 :: ::1 fe80::1%1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
        64:ff9b::10.0.0.1 64:ff9b:1::1 2002:0a00:0001:: 2a01:db8:1:2::99
    """
    public = ["93.184.216.34", "2a01:db8:1:3::1", "::ffff:93.184.216.34", "64:ff9b::93.184.216.34"]
    assert list(filter(Reach(False).allows, private.split() + public)) == public
    assert all(map(OWNER.allows, private.split()))
    assert Reach(False, (ip_network("10.1.0.0/16"),)).allows("::ffff:10.1.2.3")


def test_the_machine_knows_its_own_networks():
    assert ip_network("127.0.0.0/8") in network.attached_networks()


@pytest.mark.parametrize("spelling", ["127.0.0.2", "2130706434", "0x7f.2", "::ffff:127.0.0.2"])
def test_no_spelling_of_an_address_passes(spelling):
    with pytest.raises(ForbiddenError):
        GUEST.address_of(spelling)


def test_models_and_mail_servers(person, private):
    model = {"base_url": private.origin, "model": "any"}
    answers = [
        person.post("/settings/model/test", json=model),
        person.post("/settings/model/names", json=model),
        *(
            person.post(
                "/settings/agent/mail-test",
                json={"smtp_url": f"{scheme}://{private.place}", "smtp_from": "me@example.com"},
            )
            for scheme in ("smtp", "smtps")
        ),
    ]
    assert [REFUSAL in answer.json()["detail"] for answer in answers] == [True] * 4
    person.ok("PATCH", "/settings/model", json=model)
    assert person.write("/chat", message="Hello")["state"] == "failed"
    assert REFUSAL in person.read("/status")["model"]["message"]
    assert private.connections == []


def test_receivers(person, private):
    smtp = {"smtp_url": f"smtp://{private.place}", "smtp_from": "me@example.com"}
    person.ok("PATCH", "/settings/agent", json=smtp)
    addresses = {"webhook": private.origin, "apprise": f"json://{private.place}", "mail": "a@b.c"}
    for kind, address in addresses.items():
        receiver = person.write("/receivers", kind=kind, address=address)
        assert REFUSAL in person.post(f"/receivers/{receiver['id']}/test").json()["detail"]
    assert private.connections == []


def test_sources_and_what_runs_on_the_server(person, private, tmp_path):
    host, port = private.place.split(":")
    login = {"username": "me", "address": "me@example.com", "password": "secret"}
    config = login | {"url": private.origin, "host": host, "port": port, "folder": str(tmp_path)}
    kinds = {kind: each for kind, each in connectors().items() if kind not in NO_ADDRESS}
    answers = {}
    for kind, connector in kinds.items():
        own = {name: config[name] for name in connector.config.model_fields if name in config}
        answers[kind] = person.post("/sources", json={"kind": kind, "config": own})
    answers["mcp"] = person.post("/mcp/servers", json={"name": "a", "url": private.origin})
    answers["backups"] = person.patch("/settings/backups", json={"folder": str(tmp_path)})
    assert {name: each.text for name, each in answers.items() if each.status_code != 403} == {}
    assert private.connections == []


def test_redirects_are_checked_too(person, private):
    with Sink() as public:
        public.answers = [(307, {}, {"Location": private.origin})] * 2
        model = {"base_url": public.origin, "model": "any"}
        assert REFUSAL in person.post("/settings/model/test", json=model).json()["detail"]
        with pytest.raises(ForbiddenError, match=REFUSAL):
            apprise.notify(public.origin.replace("http", "json"), "title", "body", GUEST)
    assert (len(public.received), private.connections) == (2, [])


def test_the_owner_reaches_what_an_invited_user_cannot(private):
    hook = webhooks.Webhook(name="lamp", url=private.origin)
    with pytest.raises(ForbiddenError, match=REFUSAL):
        webhooks.post(hook, {}, reach=GUEST)
    assert private.connections == []
    webhooks.post(hook, {}, reach=OWNER)
    apprise.notify(f"json://{private.place}", "title", "body", OWNER)
    assert len(private.received) == 2


def test_apprise_gives_an_invited_user_only_web_services_and_no_files(tmp_path):
    file, bot = tmp_path / "template.json", "tgram://123456789:abcdefg_hijklmnop/1234"
    allowed = ["ntfys://ntfy.example/topic", "barks://bark.example/key", "feishu://abc123", bot]
    refused = [
        *("syslog://", "dbus://", "mqtt://broker.example/topic", "mailto://a:b@mail.example"),
        f"fcm://project/device?keyfile={file}",
        f"{bot}?template={file}",
        f"{bot}?TEMPLATE={file}",
        f"discord://{'1' * 24}/{'t' * 64}?template={file}",
        f"https://discord.com/api/webhooks/{'1' * 24}/{'t' * 64}?template={file}",
    ]
    assert list(filter(is_for_guests, allowed + refused)) == allowed
    with pytest.raises(ForbiddenError, match="Only the owner"):
        apprise.check(f"{bot}?template={file}", GUEST)


def test_apprise_does_not_lend_the_owners_netrc(tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login owner password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with Sink() as sink:
        apprise.notify(sink.origin.replace("http", "json"), "title", "body", GUEST)
    [(_, headers, _)] = sink.received
    assert "Authorization" not in headers


@pytest.mark.parametrize(
    ("body", "headers"), [(b" " * 2000, {}), (b"", {"Content-Encoding": "gzip"})], ids=len
)
def test_an_invited_users_model_cannot_answer_without_end(monkeypatch, body, headers):
    monkeypatch.setattr(answer_limit, "MAX_BYTES", 1000)
    with Sink() as server, pytest.raises(UnavailableError):
        server.answers = [(200, body, headers)]
        endpoint = Endpoint(base_url=server.origin).within(GUEST)
        wire.send(endpoint, "any", wire.Request([user_message("Hi")]), 10)


def test_a_proxy_is_not_used_for_an_invited_user(private, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", private.origin)
    monkeypatch.setenv("NO_PROXY", "")
    with Sink() as public, GUEST.client() as client:
        assert client.get(public.origin).status_code == httpx2.codes.OK
    assert private.connections == []
