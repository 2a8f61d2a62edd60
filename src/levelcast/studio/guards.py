"""What a request must pass before any route sees it, and the errors with an HTTP status.

Any other `LevelcastError` is a 422.
"""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from levelcast.core.errors import LevelcastError

MOST_BYTES = 256 * 1024

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?", re.IGNORECASE)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
SAFE_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class ForbiddenError(LevelcastError):
    status = 403


class NotFoundError(LevelcastError):
    status = 404


class ConflictError(LevelcastError):
    status = 409
    stamp: str | None = None  # of the file as it is now, with which a client may overwrite it


class StaleError(LevelcastError):
    status = 410


class TooLargeError(LevelcastError):
    status = 413


class BusyError(LevelcastError):
    status = 429


class NoForecasterError(LevelcastError):
    status = 503


def error_response(error: LevelcastError, status: int | None = None) -> JSONResponse:
    # A message may quote a request's lone surrogate, which has no UTF-8.
    body = {"error": str(error), "place": error.place}
    body = {key: text.encode(errors="replace").decode() for key, text in body.items()}
    if isinstance(error, ConflictError) and error.stamp:
        body["stamp"] = error.stamp
    return JSONResponse(body, status or getattr(error, "status", 422), SAFE_HEADERS)


class Guard:
    """Loopback keeps other machines out, and this keeps out other sites open in the browser."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        try:
            _require_own_page(Headers(scope=scope), scope["path"])
            unread = [await _whole_body(receive)]
        except LevelcastError as error:
            await error_response(error)(scope, receive, send)
            return

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFE_HEADERS)
            await send(message)

        await self._app(scope, replay, send_safely)


def _require_own_page(headers: Headers, path: str) -> None:
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        raise ForbiddenError(
            f"the studio does not answer to {host!r:.60}",
            place="Host",
            remedy="Open it at 127.0.0.1 or localhost",
        )
    # Browsers send no Origin with a plain GET, but they do say which site it comes from.
    embedded = path.startswith("/api/") and headers.get("sec-fetch-site", "").endswith("-site")
    if embedded or headers.get("origin", f"http://{host}") != f"http://{host}":
        raise ForbiddenError(
            "pages of other sites may not call the studio",
            place="Origin",
            remedy="Use the studio's own page, or call it from outside a browser",
        )


async def _whole_body(receive: Receive) -> Message:
    """Counted as it arrives, since Content-Length may be absent."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > MOST_BYTES:
            raise TooLargeError(
                f"the request is larger than {MOST_BYTES // 1024} kB", remedy="Send one level"
            )
        if not message.get("more_body"):
            return {"type": "http.request", "body": bytes(body)}
    return message
