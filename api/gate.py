"""Every request passes here before its body is read: credential, size limit, security headers."""

from anyio import CapacityLimiter, to_thread
from fastapi import Request
from starlette.formparsers import MultiPartParser
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.access import app_of, identify
from api.android.address import PREFIX, lift_token
from api.hosts import check_host
from api.problems import problem_response
from lifeloom.core.database import DOWN_ERRORS
from lifeloom.core.errors import LifeloomError, TooLargeError
from lifeloom.core.upload_limits import MAX_ARCHIVE_BYTES, MAX_UPLOAD_BYTES

MB = 1024 * 1024
PUBLIC_PATHS = frozenset({"/api/health", "/openapi.json", "/signin"})
STATIC_PREFIX = "/static/"
SIGNED_PREFIX = "/hooks/"  # each route there checks its sender's signature
# The routes of these take forms as a `LargeFilesRoute`.
FORM_LIMITS = {
    "/api/v1/uploads": MAX_ARCHIVE_BYTES + MB,  # the route has a limit for each kind of file
    "/api/v1/uploads/batch": 256 * MB,
    f"{PREFIX}/api/photos/upload": MAX_UPLOAD_BYTES + MB,
    f"{PREFIX}/api/chat/send-with-file": MAX_UPLOAD_BYTES + MB,
    "/share": 256 * MB,
}
AUTO_EXPORT = "/api/v1/health/auto-export"
BODY_LIMITS = {"/api/v1/events": 64 * MB, AUTO_EXPORT: 200 * MB}
DEFAULT_BODY_LIMIT = MB
CHECKS_AT_ONCE = 4  # of credentials; each takes a database connection
SECURITY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' blob:; object-src 'none'; base-uri 'none'; "
        b"form-action 'self'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"x-dns-prefetch-control", b"off"),
    (b"referrer-policy", b"same-origin"),
]

# Starlette would spill a larger part to a temporary file, in clear.
MultiPartParser.spool_max_size = max(FORM_LIMITS.values()) + 1
_REFUSALS = (LifeloomError, *DOWN_ERRORS)


class Gate:
    """Closed by default: a new route needs a credential unless it is listed above."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._checking = CapacityLimiter(CHECKS_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        lift_token(scope)
        request, path = Request(scope), scope["path"]
        is_static = path.startswith(STATIC_PREFIX)
        limit = (FORM_LIMITS if is_multipart(request) else BODY_LIMITS).get(
            path, DEFAULT_BODY_LIMIT
        )

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                # A browser's cache is a disk too.
                caching = (b"cache-control", b"no-cache" if is_static else b"no-store")
                message["headers"] = [*message["headers"], *SECURITY_HEADERS, caching]
            await send(message)

        try:
            check_host(app_of(request).settings, request.headers.get("host", ""))
            if not (is_static or path in PUBLIC_PATHS or path.startswith(SIGNED_PREFIX)):
                request.state.principal = await to_thread.run_sync(
                    identify, request, limiter=self._checking
                )
            _check_size(limit, int(request.headers.get("content-length", 0)))
        except _REFUSALS as error:
            return await problem_response(request, error)(scope, receive, send_guarded)
        return await self._app(scope, _counting(receive, limit), send_guarded)


def is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


def brings_files(request: Request) -> bool:
    """Whether its route writes the body to a scratch file as it arrives."""
    path = request.scope["path"]
    return path in FORM_LIMITS if is_multipart(request) else path == AUTO_EXPORT


def _check_size(limit: int, size: int) -> None:
    if size > limit:
        raise TooLargeError("The request is larger than $n MB. Send less at a time.", n=limit // MB)


def _counting(receive: Receive, limit: int) -> Receive:
    """A chunked body declares no length."""
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        _check_size(limit, received)
        return message

    return counted
