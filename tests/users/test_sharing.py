"""The owner's model, lent under an allowance."""

import pytest

from api.access import Caller
from api.v1 import model as routes
from lifeloom.core.accounts import users
from lifeloom.features.backups.export import entries
from lifeloom.services.llm import availability, sharing
from lifeloom.services.llm.client import Purpose, complete
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.llm.errors import CapReachedError, NoModelError, RefusedError
from lifeloom.services.llm.messages import user_message
from lifeloom.services.llm.wire import Request
from tests.harness.fake_model import API_KEY, Fail
from tests.harness.servers import Sink


def ask(account):
    purpose = Purpose(account.app, account.user_id, "chat", max_tokens=300)
    return complete(purpose, Request([user_message("Hello " * 30)]))


def allow(account, tokens):
    with account.transaction() as tx:
        sharing.set_allowance(tx, tokens)


def test_an_allowance_is_given_used_up_and_taken_back(owner, account, model, time_travel):
    owner.use(model)
    with pytest.raises(NoModelError):
        ask(account)
    allow(account, 400)
    with pytest.raises(CapReachedError, match="allowance of 400"):
        for _ in range(100):
            ask(account)
    used = sharing.borrowed_today(account.app, account.user_id)
    assert 0 < used <= 400
    time_travel.advance(minutes=1)
    for zone in ("Pacific/Kiritimati", "Etc/GMT+12"):
        with account.transaction() as tx:
            users.current_user(tx).timezone = zone
        with pytest.raises(CapReachedError):
            ask(account)
    account.use(model)  # their own comes first, and costs no allowance
    ask(account)
    assert sharing.borrowed_today(account.app, account.user_id) == used
    account.use(model, base_url="", daily_token_cap=10**9)
    with pytest.raises(CapReachedError):
        ask(account)
    time_travel.advance(days=1)
    ask(account)
    allow(account, None)
    with pytest.raises(NoModelError):
        ask(account)


def test_the_owners_key_is_not_shown_or_sent_elsewhere(owner, account, model):
    owner.use(model)
    allow(account, 100_000)
    caller, changes = Caller(account.app, account.user_id), routes.ModelChanges
    with account.transaction() as tx:
        shown = routes.get_model(tx)
    assert (shown.shared.model, shown.has_api_key, shown.base_url) == ("fake", False, "")
    assert routes.try_model(caller, changes(model="dearer")).reads_images
    with Sink() as elsewhere:
        with account.transaction() as tx:
            routes.set_model(tx, changes(base_url=elsewhere.origin))  # half a setting of their own
        ask(account)
        assert elsewhere.received == []
        for route in (routes.try_model, routes.list_model_names):
            with pytest.raises(Exception, match=r"127\.0\.0\.1"):
                route(caller, changes(model="any"))
    assert len(elsewhere.received) == 2 and API_KEY not in str(elsewhere.received)
    exported = b"".join(b"".join(content) for _, content in entries(account.app, account.user_id))
    assert API_KEY.encode() not in exported and b"dearer" not in exported


def test_a_refusal_hides_the_providers_words_and_ends_when_the_owner_acts(owner, account, model):
    owner.use(model)
    allow(account, 100_000)
    model.outage = Fail(401, f"Incorrect API key: {API_KEY[:6]}*** of the account Acme")
    with pytest.raises(RefusedError, match="tell the owner") as refusal:
        ask(account)
    assert "Acme" not in str(refusal.value)
    owner.use(model, vision_model="other")
    with account.transaction() as tx:
        assert availability.model_hold(tx) is None and endpoint_of(tx).reach.is_unlimited
