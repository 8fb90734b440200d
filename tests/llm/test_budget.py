from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifeloom.core.accounts.users import current_user
from lifeloom.services.llm import availability, budget
from lifeloom.services.llm.client import Purpose, complete
from lifeloom.services.llm.endpoint import Endpoint
from lifeloom.services.llm.errors import CapReachedError
from lifeloom.services.llm.messages import user_message
from lifeloom.services.llm.prices import cost_of
from lifeloom.services.llm.wire import Request
from tests.pictures import screenshot


def ask(account):
    try:
        return complete(
            Purpose(account.app, account.user_id, "test", max_tokens=300),
            Request([user_message("word " * 400)]),
        )
    except CapReachedError:
        return None


def test_the_cap_holds_under_parallel_calls_and_lifts_at_local_midnight(
    account, model, time_travel
):
    time_travel.moment = datetime(2027, 3, 1, 10, tzinfo=UTC)
    with account.transaction() as tx:
        current_user(tx).timezone = "Asia/Shanghai"
    account.use(model, daily_token_cap=5000)
    model.delay, model.chat = 0.05, lambda asked: "x" * 4 * asked["max_tokens"]
    with ThreadPoolExecutor(16) as pool:
        answered = sum(bool(reply) for reply in pool.map(ask, [account] * 32))
    with account.transaction() as tx:
        assert 4000 < budget.tokens_today(tx, Endpoint())[0] <= 5000
        assert availability.model_hold(tx).until == datetime(2027, 3, 1, 16, tzinfo=UTC)
    assert answered == len(model.requests)
    time_travel.advance(hours=6)
    assert ask(account)


def test_at_the_cap_capture_and_search_go_on_and_raising_it_resumes_work(person, model):
    person.use(model, daily_token_cap=100)
    upload_id = person.upload(screenshot(["Persimmon"], (600, 300)))
    reply = person.write("/chat", message="persimmon", upload_ids=[upload_id])
    assert (
        "cap of 100 tokens" in reply["content"]
        and reply["citations"]
        and person.search("persimmon")
    )
    assert (person.read("/status")["model"]["state"], model.requests) == ("waiting", [])
    person.use(model, daily_token_cap=100_000)
    person.settle()
    assert person.read(f"/uploads/{upload_id}")["analysis"]


def test_usage_adds_up_by_feature_and_feeds_the_estimate(person, model):
    assert person.read("/uploads/estimate", images=500) is None
    person.use(model, input_price="2", output_price="10")
    assert person.read("/uploads/estimate", images=500)["days"] == 1  # the default cap has room
    for number in range(2):
        person.upload(screenshot([f"Receipt {number}"], (600, 300)))
    person.settle()
    person.write("/chat", message="Hello?")
    use = {row["feature"]: row for row in person.items("/usage")}
    assert (use["screenshots"]["calls"], use["chat"]["calls"], use["chat"]["model"]) == (
        2,
        1,
        "fake",
    )
    tokens_in, tokens_out = use["screenshots"]["input_tokens"], use["screenshots"]["output_tokens"]
    assert Decimal(use["screenshots"]["cost"]) == Decimal(2 * tokens_in + 10 * tokens_out) / 10**6
    estimate = person.read("/uploads/estimate", images=10_000)
    assert estimate["tokens"] == 5000 * (tokens_in + tokens_out) and estimate["days"] > 1


def test_list_prices_are_known_for_big_providers_and_never_invented():
    listed = Endpoint(base_url="https://api.openai.com/v1")
    assert cost_of(listed, "gpt-4o-mini", 10**6, 10**6) == Decimal("0.75")
    assert cost_of(Endpoint(base_url="http://127.0.0.1:11434/v1"), "gpt-4o-mini", 1, 1) is None


@given(st.decimals(0, 100, places=4), st.integers(0, 10**7), st.integers(0, 10**7))
def test_costs_are_exact(price, first, second):
    endpoint = Endpoint(input_price=price, output_price=price)
    assert (
        cost_of(endpoint, "m", first, 0) + cost_of(endpoint, "m", 0, second)
        == price * (first + second) / 10**6
    )


@pytest.mark.parametrize(
    "day", [datetime(2027, 3, 28, 12, tzinfo=UTC), datetime(2027, 10, 31, 12, tzinfo=UTC)]
)
def test_a_day_with_a_clock_change_still_runs_from_midnight_to_midnight(account, time_travel, day):
    time_travel.moment = day
    with account.transaction() as tx:
        current_user(tx).timezone = "Europe/Warsaw"
        start, end = budget.today(tx, Endpoint())
    assert (start.hour, end.hour) == (0, 0)
    assert end.timestamp() - start.timestamp() in (23 * 3600, 25 * 3600)
