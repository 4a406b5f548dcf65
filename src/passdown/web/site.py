"""Routes: each opens the memory, calls a page or an action, and renders the result."""

import os
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from passdown.api import Passdown
from passdown.base.errors import NotFound, PassdownError
from passdown.base.text import clip, count
from passdown.base.values import Json
from passdown.conversations.callers import Origin
from passdown.memory.note import KINDS
from passdown.provenance.analysis import observed
from passdown.web import actions, pages
from passdown.web.guard import MAX_FORM

Given = dict[str, str]
_templates = Environment(loader=PackageLoader("passdown.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True)


def _coded(text: str) -> Markup:
    """Text, escaped, with what stands between backticks set as code."""
    return Markup().join(
        Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in enumerate(text.split("`"))
    )


_templates.filters.update(
    coded=_coded, clip=clip, counted=count, observed=observed, when=lambda at: at[:16].replace("T", " ")
)
_templates.globals["kinds"] = list(KINDS)


def _version(memory: Passdown) -> str:
    latest = memory.conversations.list(1)
    return f"{memory.history.version()}:{latest[0].last_active if latest else ''}"


def _render(memory: Passdown, request: Request, template: str, values: Json, status: int = 200) -> Response:
    asked = {name: value for name, value in request.query_params.items() if name != "token"}

    def link(**changes: object) -> str:
        """This page's address with some of its parameters changed."""
        query = urlencode({name: value for name, value in (asked | changes).items() if value})
        return request.url.path + (f"?{query}" if query else "")

    shared = {
        "project": os.path.basename(memory.project.main_root),
        "branch": memory.project.branch,
        "notices": memory.notices,
    }
    return HTMLResponse(_templates.get_template(template).render(**shared, asked=asked, link=link, **values), status)


def routes(folder: str) -> list[Route]:
    def handler(respond: Callable[[Passdown, Request, Given], Response]) -> Callable[[Request], Awaitable[Response]]:
        def run(request: Request, given: Given) -> Response:
            with Passdown.open(folder) as memory, memory.acting(Origin(person=True)):
                try:
                    return respond(memory, request, given)
                except (PassdownError, OSError) as error:
                    values = {"message": str(error), "typed": given.get("text")}
                    return _render(memory, request, "error.html", values, 404 if isinstance(error, NotFound) else 400)

        async def endpoint(request: Request) -> Response:
            sent = await request.form(max_part_size=MAX_FORM) if request.method == "POST" else request.query_params
            given = {name: value.replace("\r\n", "\n") for name, value in sent.items() if isinstance(value, str)}
            return await run_in_threadpool(run, request, given | request.path_params)

        return endpoint

    def page(path: str, make: Callable[[Passdown, Given], Json]) -> Route:
        def respond(memory: Passdown, request: Request, given: Given) -> Response:
            return _render(
                memory, request, f"{make.__name__}.html", {"version": _version(memory), **make(memory, given)}
            )

        return Route(path, handler(respond))

    def action(path: str, act: Callable[[Passdown, Given], str]) -> Route:
        return Route(
            path, handler(lambda memory, _, given: RedirectResponse(act(memory, given), 303)), methods=["POST"]
        )

    return [
        page("/", pages.now),
        page("/tasks", pages.tasks),
        page("/tasks/{id}", pages.task),
        page("/notes", pages.notes),
        page("/notes/{id}", pages.note),
        page("/review", pages.review),
        page("/brief", pages.brief),
        page("/reflection", pages.reflection),
        action("/notes", actions.add),
        action("/notes/{id}/{action}", actions.change),
        action("/lessons/{id}/{action}", actions.decide),
        Route("/version", handler(lambda memory, *_: PlainTextResponse(_version(memory)))),
    ]
