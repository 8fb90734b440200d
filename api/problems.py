"""Errors become RFC 9457 problem documents, here and nowhere else."""

from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from api.console.rendering import error_page
from lifeloom.core.database import DOWN_ERRORS
from lifeloom.core.errors import LifeloomError, NotFoundError, SetupError, invalid
from lifeloom.core.language import Language, explain


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def requested_language(request: Request) -> Language:
    return "zh" if request.headers.get("accept-language", "").lower().startswith("zh") else "en"


def problem_response(request: Request, error: Exception) -> Response:
    known, status = _as_known(error)
    language = requested_language(request)
    wants_page = "text/html" in request.headers.get("accept", "")
    if wants_page and not request.url.path.startswith("/api/"):
        if status == HTTPStatus.UNAUTHORIZED:
            return RedirectResponse("/signin", HTTPStatus.SEE_OTHER)
        return error_page(language, known, status)
    headers = dict(getattr(error, "headers", None) or {})
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    problem = Problem(
        title=HTTPStatus(status).phrase, status=status, detail=explain(language, known)
    )
    return JSONResponse(problem.model_dump(), status, headers, "application/problem+json")


def _as_known(error: Exception) -> tuple[LifeloomError, int]:
    known: LifeloomError
    match error:
        case HTTPException(__cause__=LifeloomError() as cause):  # raised while reading the body
            known = cause
        case LifeloomError():
            known = error
        case HTTPException(status_code=HTTPStatus.NOT_FOUND):
            known = NotFoundError("There is nothing at this address. /openapi.json lists the API.")
        case HTTPException():
            return LifeloomError("$reason", reason=error.detail), error.status_code
        case RequestValidationError() | ValidationError():
            known = invalid(error.errors())
        case _ if isinstance(error, DOWN_ERRORS):
            known = SetupError("The database is not available. Try again in a moment.")
        case OSError():
            known = SetupError(
                "The disk failed ($reason), and nothing was saved. Run `lifeloom doctor`.",
                reason=error.strerror,
            )
        case _:
            return LifeloomError("Something went wrong. The API's log says where."), 500
    return known, known.status


def handle_errors(api: FastAPI) -> None:
    for kind in (
        LifeloomError,
        HTTPException,
        RequestValidationError,
        ValidationError,
        *DOWN_ERRORS,
        OSError,
        Exception,
    ):
        api.add_exception_handler(kind, problem_response)
