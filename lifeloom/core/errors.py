"""One family of errors. Each message names the cause and the remedy, and is shown to the user."""

from collections.abc import Mapping, Sequence
from typing import Any

from lifeloom.core.language import translate

# The status when a service that the user chose fails. A 5xx would say that this server did.
FAILED_DEPENDENCY = 424


class LifeloomError(Exception):
    """A failure that the user can act on.

    `template` is English text with `$name` placeholders, or a `plural` of two such texts. It is
    kept apart from its values so that the console can translate it.
    """

    status = 400

    def __init__(self, template: str, **values: object) -> None:
        self.template = template
        self.values = {name: str(value) for name, value in values.items()}
        super().__init__(translate("en", template, **self.values))

    def stored(self) -> dict[str, str]:
        """A form for a JSON column; `LifeloomError(**stored)` reads it back."""
        return {"template": self.template, **self.values}


class UnauthenticatedError(LifeloomError):
    status = 401


class ForbiddenError(LifeloomError):
    status = 403


class NotFoundError(LifeloomError):
    status = 404


class ConflictError(LifeloomError):
    status = 409


class TooLargeError(LifeloomError):
    status = 413


class UnsupportedError(LifeloomError):
    status = 415


class InvalidError(LifeloomError):
    status = 422


class PasswordError(InvalidError):
    """A file needs its password, or another."""


class RateLimitedError(LifeloomError):
    status = 429


class UncertainError(LifeloomError):
    """An outside action broke off at a point where it may or may not have happened."""

    status = FAILED_DEPENDENCY


class PostponedError(LifeloomError):
    """The work is sound but must wait. It is tried again, however often this is raised."""

    status = 503


class TryAgainError(LifeloomError):
    """A later attempt may succeed, for as many as the step's retry policy allows."""

    status = FAILED_DEPENDENCY


class SetupError(LifeloomError):
    """The installation cannot work as it is configured."""

    status = 503


def invalid(faults: Sequence[Mapping[str, Any]]) -> InvalidError:
    """From pydantic's `errors()`. The input is left out: it may be large, or a secret."""
    described = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults[:5])
    return InvalidError("Correct this and try again. $faults", faults="; ".join(described))


def gone() -> NotFoundError:
    return NotFoundError("That item does not exist. It may have been deleted.")


def too_many(limit: int) -> ConflictError:
    return ConflictError("There are $n already. Remove one first.", n=limit)
