"""Which model a user has chosen, and the providers that the console offers."""

from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, PrivateAttr, field_validator

from lifeloom.core import outbox
from lifeloom.core.accounts import preferences, users
from lifeloom.core.app import App, Tx
from lifeloom.core.network import Reach

# About 750 screenshots, at the 4,000 tokens that one costs with most vision models.
DEFAULT_DAILY_TOKENS = 3_000_000


@dataclass(frozen=True)
class Preset:
    name: str
    base_url: str

    @property
    def is_local(self) -> bool:
        return self.base_url.startswith("http:")


PRESETS = [
    Preset("OpenAI", "https://api.openai.com/v1"),
    Preset("Claude", "https://api.anthropic.com/v1"),
    Preset("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai"),
    Preset("OpenRouter", "https://openrouter.ai/api/v1"),
    Preset("DeepSeek", "https://api.deepseek.com/v1"),
    Preset("Qwen", "https://dashscope.aliyuncs.com/compatible-mode/v1"),
    Preset("Qwen (international)", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"),
    Preset("GLM", "https://open.bigmodel.cn/api/paas/v4"),
    Preset("Kimi", "https://api.moonshot.cn/v1"),
    Preset("MiMo", "https://api.xiaomimimo.com/v1"),
    Preset("Ollama", "http://127.0.0.1:11434/v1"),
    Preset("llama.cpp", "http://127.0.0.1:8080/v1"),
]


class Endpoint(preferences.Preferences):
    group: ClassVar[str] = "model"
    environment: ClassVar[dict[str, str]] = {
        "base_url": "llm_base_url",
        "api_key": "llm_api_key",
        "model": "llm_model",
        "vision_model": "vision_model",
        "daily_token_cap": "daily_token_cap",
    }

    base_url: str = Field(default="", max_length=500, pattern=r"^(https?://[^\s/]+\S*)?$")
    api_key: str = Field(default="", max_length=4000, pattern=r"^[!-~]*$", repr=False)
    model: str = Field(default="", max_length=200)
    vision_model: str = Field(default="", max_length=200)
    daily_token_cap: int = Field(default=DEFAULT_DAILY_TOKENS, ge=0, le=10**12)
    # US dollars for a million tokens. Unset, the provider's list price is used where it is known.
    input_price: Decimal | None = Field(default=None, ge=0, le=10_000)
    output_price: Decimal | None = Field(default=None, ge=0, le=10_000)
    # Not saved: they follow from whose endpoint this is, and who uses it.
    _reach: Reach = PrivateAttr(default=Reach(is_unlimited=False))
    _lenders_zone: ZoneInfo | None = PrivateAttr(default=None)

    @field_validator("base_url")
    @classmethod
    def _as_pasted(cls, url: str) -> str:
        _ = urlsplit(url).port  # raises for a malformed host or port
        return url.rstrip("/").removesuffix("/chat/completions")

    def changed(self, changes: dict[str, object]) -> Self:
        """A saved key never follows the endpoint to another server."""
        new = super().changed(changes)
        if "api_key" not in changes and urlsplit(new.base_url)[:2] != urlsplit(self.base_url)[:2]:
            new.api_key = ""
        return new

    def within(self, reach: Reach) -> Self:
        bound = self.model_copy()
        bound._reach = reach
        return bound

    def lent(self, allowance: int, zone: ZoneInfo) -> Self:
        lent = self.model_copy(update={"daily_token_cap": allowance})
        lent._lenders_zone = zone
        return lent

    @property
    def reach(self) -> Reach:
        return self._reach

    @property
    def lenders_zone(self) -> ZoneInfo | None:
        """An allowance follows the owner's day, or changing one's zone would renew it."""
        return self._lenders_zone

    @property
    def is_shared(self) -> bool:
        return self._lenders_zone is not None

    @property
    def is_set(self) -> bool:
        return bool(self.base_url and self.model)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    def model_for(self, *, vision: bool) -> str:
        return (vision and self.vision_model) or self.model


def endpoint_of(tx: Tx) -> Endpoint:
    """The one that calls go to. It may be the owner's: show only its host and its models."""
    return preferences.remembered(tx, "endpoint", lambda: _borrowed(tx) or own_endpoint(tx))


def own_endpoint(tx: Tx) -> Endpoint:
    return preferences.load(tx, Endpoint).within(users.reach_of(tx))


def _borrowed(tx: Tx) -> Endpoint | None:
    if preferences.load(tx, Endpoint).is_set or users.is_owner(tx):
        return None
    # Work may still be under way for an account that has gone.
    if (allowance := tx.sql("SELECT allowance FROM users").scalar()) is None:
        return None
    with tx.app.transaction(users.owner_id(tx.app)) as owner:
        endpoint = own_endpoint(owner)
        return endpoint.lent(allowance, users.zone_of(owner)) if endpoint.is_set else None


def draft_endpoint(tx: Tx, changes: dict[str, object]) -> Endpoint:
    """The user's own as `save_endpoint` would leave it, for a test before saving."""
    fixed = preferences.from_environment(tx, Endpoint)
    return preferences.saved(tx, Endpoint).changed(changes | fixed).within(users.reach_of(tx))


def save_endpoint(tx: Tx, changes: dict[str, object]) -> None:
    fixed = preferences.from_environment(tx, Endpoint)
    own = {name: value for name, value in changes.items() if name not in fixed}
    if "api_key" in own and "base_url" in fixed:
        own["base_url"] = fixed["base_url"]  # the server that this key is for
    preferences.change(tx, Endpoint, own)
    outbox.wake(tx)
    if users.is_owner(tx):
        tx.after_commit.append(lambda: _wake_borrowers(tx.app))


def _wake_borrowers(app: App) -> None:
    for user_id in users.borrower_ids(app):
        with app.transaction(user_id) as tx:
            outbox.wake(tx)
