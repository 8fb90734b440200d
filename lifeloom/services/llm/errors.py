"""A provider's failures, sorted by what to do about them."""

import re

import openai

from lifeloom.core.errors import FAILED_DEPENDENCY, ForbiddenError, LifeloomError, PostponedError
from lifeloom.core.language import marked
from lifeloom.services.llm.endpoint import Endpoint

MAX_RETRY_AFTER_SECONDS = 3600
# Gemini refuses a key, and DeepSeek an unknown model, with a plain 400.
_BAD_SETTINGS = re.compile(r"api.?key|model.{0,80}(not (exist|found)|不存在)|模型不存在", re.I)
# llama.cpp and Ollama refuse images with a 500, and OpenRouter with a 404.
_LACKS_FEATURE = re.compile(r"image|vision|multi-?modal|support tool|--jinja", re.I)
_MODERATED = re.compile(r"moderat|flagged", re.I)


class NoModelError(PostponedError):
    status = FAILED_DEPENDENCY

    def __init__(self) -> None:
        super().__init__(
            marked(
                "No language model is set. Choose one under Settings, or set LIFELOOM_LLM_BASE_URL "
                "and LIFELOOM_LLM_MODEL."
            )
        )


class UnavailableError(PostponedError):
    """An outage or a rate limit: wait."""

    status = FAILED_DEPENDENCY
    retry_after: float | None = None


class RefusedError(PostponedError):
    """The key or the model's name is wrong: wait for the user."""

    status = FAILED_DEPENDENCY


class CapReachedError(PostponedError):
    status = 429


class RejectedError(LifeloomError):
    """The provider will not take this request."""

    status = FAILED_DEPENDENCY
    detail = ""  # the provider's words, which the user may not be shown

    def mentions(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.detail, re.I))


class GarbledError(LifeloomError):
    """The answer cannot be used. Another attempt may do better."""

    status = FAILED_DEPENDENCY


def classify(error: Exception, endpoint: Endpoint) -> LifeloomError:
    for cause in (error, error.__cause__):
        if isinstance(cause, ForbiddenError):  # beyond the user's reach
            return RefusedError(**cause.stored())
    status = getattr(error, "status_code", None)
    detail = _detail(error, endpoint)
    facts = {"host": endpoint.host, "detail": f"{status} {detail}" if status else detail}
    if endpoint.is_shared:  # a provider may quote part of the owner's key, or name their account
        facts["detail"] = str(status or type(error).__name__)
    if status is None:
        return _unavailable(error, facts)
    if status in (404, 500) and _LACKS_FEATURE.search(detail):
        return _rejected(facts, detail)
    if status in (402, 408, 409, 429) or status >= 500:
        return _unavailable(error, facts)
    if (status in (401, 403, 404, 405) and not _MODERATED.search(detail)) or _BAD_SETTINGS.search(
        detail
    ):
        if endpoint.is_shared:
            return RefusedError(
                "$host refused the owner's settings ($detail). Model work is paused: tell the "
                "owner, or set your own model under Settings.",
                **facts,
            )
        return RefusedError(
            "$host refused the request ($detail). Model work is paused: check the address, the "
            "API key and the model's name under Settings.",
            **facts,
        )
    return _rejected(facts, detail)


def _rejected(facts: dict[str, str], detail: str) -> RejectedError:
    error = RejectedError("$host rejected the request ($detail). Try another model.", **facts)
    error.detail = detail
    return error


def _unavailable(error: Exception, facts: dict[str, str]) -> UnavailableError:
    unavailable = UnavailableError(
        "$host is not answering ($detail). Background work waits for it; if this lasts, check "
        "the provider and the address under Settings.",
        **facts,
    )
    if isinstance(error, openai.APIStatusError):
        seconds = error.response.headers.get("retry-after", "")
        if seconds.isdecimal():
            unavailable.retry_after = min(int(seconds), MAX_RETRY_AFTER_SECONDS)
    return unavailable


def _detail(error: Exception, endpoint: Endpoint) -> str:
    body = getattr(error, "body", None)
    text = str(body.get("message") or body) if isinstance(body, dict) else str(error)
    if endpoint.api_key:
        text = text.replace(endpoint.api_key, "…")
    return " ".join(text.split())[:400].rstrip(".") or type(error).__name__
