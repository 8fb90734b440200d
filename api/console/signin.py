"""Signing a browser in and out."""

from datetime import UTC, timedelta
from http import HTTPStatus
from typing import Annotated

from fastapi import Form, Request, Response
from fastapi.responses import RedirectResponse

from api.access import app_of, cookie_name, refuse_cross_site
from api.console.rendering import render_as
from api.problems import requested_language
from api.routing import FullTx, Router
from lifeloom.core.accounts import browsers, credentials, passwords, users
from lifeloom.core.accounts.models import Scope
from lifeloom.core.errors import LifeloomError, UnauthenticatedError
from lifeloom.services.gateway import approvals

router = Router()
Field = Annotated[str, Form(max_length=1000)]
KNOWN_FOR = timedelta(days=400)  # the longest that browsers keep a cookie


@router.get("/signin")
def sign_in_page(request: Request, code: str = "") -> Response:
    app = app_of(request)
    if browsers.is_link_preview(request.headers.get("user-agent", "")):
        return _form(request, None)
    if code and (principal := credentials.authenticate(app, code, "link")):
        return _signed_in(request, principal.user_id)
    if credentials.authenticate(app, request.cookies.get(cookie_name(request), ""), "login"):
        return RedirectResponse("/", HTTPStatus.SEE_OTHER)
    used = UnauthenticatedError(
        "That link has been used or has expired. Ask the owner for a new one; the owner runs "
        "`lifeloom signin` for their own."
    )
    return _form(request, used if code else None)


@router.post("/signin")
def sign_in(
    request: Request, name: Field = "", password: Field = "", token: Field = ""
) -> Response:
    refuse_cross_site(request)
    app = app_of(request)
    try:
        if not token:
            address = request.client.host if request.client else ""
            browser = request.cookies.get(_known_cookie(request), "")
            user_id = passwords.check_password(app, name, password, address, browser)
            return _signed_in(request, user_id)
        principal = credentials.authenticate(app, token.strip())
        if principal is None or principal.scope != Scope.FULL:
            raise UnauthenticatedError(
                "That is not a token with full access. Check it and try again."
            )
        with app.transaction(principal.user_id) as tx:
            approvals.require_impartial(tx, principal.credential)
        return _signed_in(request, principal.user_id)
    except LifeloomError as error:
        return _form(request, error, name)


@router.post("/signout")
def sign_out(tx: FullTx, request: Request) -> Response:
    credentials.revoke_secret(tx, request.cookies.get(cookie_name(request), ""))
    response = RedirectResponse("/signin", HTTPStatus.SEE_OTHER)
    response.delete_cookie(cookie_name(request))
    return response


def _form(request: Request, error: LifeloomError | None, name: str = "") -> Response:
    response = render_as(requested_language(request), UTC, "signin.html", error=error, name=name)
    response.status_code = error.status if error else HTTPStatus.OK
    return response


def _signed_in(request: Request, user_id: int) -> Response:
    with app_of(request).transaction(user_id) as tx:
        if users.current_user(tx).language is None and "accept-language" in request.headers:
            users.set_language(tx, requested_language(request))
        name = browsers.browser_name(request.headers.get("user-agent", ""))
        secret = credentials.issue(tx, "login", name)[1]
    response = RedirectResponse("/", HTTPStatus.SEE_OTHER)
    known = passwords.known_browser(app_of(request), user_id)
    for cookie, value, lifetime, path in (
        (cookie_name(request), secret, credentials.LIFETIMES["login"], "/"),
        (_known_cookie(request), known, KNOWN_FOR, "/signin"),
    ):
        response.set_cookie(
            cookie,
            value,
            max_age=int(lifetime.total_seconds()),
            path=path,
            httponly=True,
            secure=request.url.scheme == "https",
            samesite="lax",
        )
    return response


def _known_cookie(request: Request) -> str:
    return f"{cookie_name(request)}_known"
