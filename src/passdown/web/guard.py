"""Lets in only the person who started the page: other sites and other local users can reach loopback too."""

import secrets
from collections.abc import Mapping

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

MAX_FORM = 2 << 20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_TYPED = ("text", "why", "goal", "paths", "pattern", "unless", "needs", "feature", "to")
_KEPT = "What you typed is kept here:"


def typed_in(form: Mapping[str, object]) -> list[str]:
    return [said for name in _TYPED if isinstance(said := form.get(name), str) and said.strip()]


def _fits(request: Request) -> bool:
    return (length := request.headers.get("content-length", "")).isdecimal() and int(length) <= MAX_FORM


class Guard(BaseHTTPMiddleware):
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        super().__init__(app)
        self._token, self._cookie = token, f"passdown_{port}"
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self._token.encode())

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        host, origin, reads = (
            request.headers.get("host"),
            request.headers.get("origin"),
            request.method in ("GET", "HEAD"),
        )
        if host not in self._hosts or (origin != f"http://{host}" and not (origin is None and reads)):
            return PlainTextResponse("This request came from another site.", 403)
        by_address = self._is_token(request.query_params.get("token"))
        if not (by_address or self._is_token(request.cookies.get(self._cookie))):
            said = "Open the address that `passdown ui` printed: it holds this launch's token."
            if not reads and _fits(request) and (typed := typed_in(await request.form(max_part_size=MAX_FORM))):
                said = "\n\n".join([f"Nothing was saved, since Passdown has been restarted. {said}", _KEPT, *typed])
            return PlainTextResponse(said, 403, _HEADERS)
        if not (reads or _fits(request)):
            return PlainTextResponse(f"A form may hold at most {MAX_FORM >> 20} MB.", 413)
        response = await call_next(request)
        response.headers.update(_HEADERS)
        if request.url.path.startswith("/static/") and response.status_code < 400:
            response.headers["Cache-Control"] = "private, max-age=60"
        if by_address:  # lax, so that a link from elsewhere opens; a write is held to its Origin above
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
        return response
