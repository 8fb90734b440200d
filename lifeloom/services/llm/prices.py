"""List prices, from the data that genai-prices ships."""

import contextlib
import subprocess
import sys
import threading
from decimal import Decimal
from functools import cache

from lifeloom.services.llm.endpoint import Endpoint

MILLION = 1_000_000
_one_lookup = threading.Lock()


def cost_of(
    endpoint: Endpoint, model: str, input_tokens: int, output_tokens: int
) -> Decimal | None:
    """In US dollars, or None if the price is unknown. Discounts for cached input are left out."""
    prices: tuple[Decimal, ...] = ()
    if endpoint.input_price is not None or endpoint.output_price is not None:
        prices = (endpoint.input_price or Decimal(0), endpoint.output_price or Decimal(0))
    elif endpoint.base_url.startswith("https://"):  # every listed provider; no local server
        with _one_lookup:
            prices = list_prices(endpoint.base_url, model)
    return (prices[0] * input_tokens + prices[1] * output_tokens) / MILLION if prices else None


@cache
def list_prices(base_url: str, model: str) -> tuple[Decimal, ...]:
    """For a million tokens in and out. A child looks it up, since the data takes 90 MB to load."""
    script = (
        "import sys; from genai_prices import Usage, calc_price\n"
        "price = calc_price(Usage(input_tokens=1000, output_tokens=1000), sys.argv[2],"
        " provider_api_url=sys.argv[1])\n"
        "print(price.input_price * 1000, price.output_price * 1000)"
    )
    command = [sys.executable, "-P", "-c", script, base_url, model]
    with contextlib.suppress(subprocess.CalledProcessError):  # not listed
        output = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        return tuple(map(Decimal, output.split()))
    return ()
