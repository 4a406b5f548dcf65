"""Routes: each opens the memory, calls a page or an action, and renders the result."""

import secrets
from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from passdown import PastItem, Proposal, Task
from passdown.api import Passdown
from passdown.base.errors import NotFound, PassdownError
from passdown.base.values import Json
from passdown.conversations.callers import Origin
from passdown.web import actions
from passdown.web.addresses import address, is_own
from passdown.web.guard import MAX_FORM
from passdown.web.pages import agents, notes, past, work
from passdown.web.rendering import Flash, render, version

Given = dict[str, str]
_FLASHES = 50


def _show(memory: Passdown, request: Request, given: Given) -> Response:
    """Leads from any id to its page."""
    try:
        found = memory.show(given["id"]).subject
    except NotFound:  # a harness's own memory has a page too
        return RedirectResponse(address("note", given["id"]), 303)
    if isinstance(found, Proposal):
        return RedirectResponse(address("note", found.note) if found.note else address("proposal", found.id), 303)
    kind = found.kind if isinstance(found, PastItem) else "task" if isinstance(found, Task) else "note"
    return RedirectResponse(address(kind, found.id), 303)


def routes(folder: str) -> list[Route]:
    flashes: dict[str, Flash] = {}  # kept here, so that no address can put words on the page

    def handler(respond: Callable[[Passdown, Request, Given], Response]) -> Callable[[Request], Awaitable[Response]]:
        def run(request: Request, given: Given) -> Response:
            with Passdown.open(folder) as memory, memory.acting(Origin(person=True)):
                try:
                    return respond(memory, request, given)
                except (PassdownError, OSError) as error:
                    typed = [given[name] for name in ("text", "why") if given.get(name)]
                    back = given["back"] if is_own(given.get("back", "")) else "/"
                    html = render(memory, request, "error.html", {"message": str(error), "typed": typed, "back": back})
                    return HTMLResponse(html, 404 if isinstance(error, NotFound) else 400)

        async def endpoint(request: Request) -> Response:
            sent = await request.form(max_part_size=MAX_FORM) if request.method == "POST" else request.query_params
            given = {name: value.replace("\r\n", "\n") for name, value in sent.items() if isinstance(value, str)}
            return await run_in_threadpool(run, request, given | request.path_params)

        return endpoint

    def page(path: str, make: Callable[[Passdown, Given], Json]) -> Route:
        def respond(memory: Passdown, request: Request, given: Given) -> Response:
            values, flash = {"version": version(memory), **make(memory, given)}, flashes.get(given.get("done", ""))
            return HTMLResponse(render(memory, request, f"{make.__name__}.html", values, flash))

        return Route(path, handler(respond))

    def action(path: str, act: Callable[[Passdown, Given], actions.Done]) -> Route:
        def respond(memory: Passdown, request: Request, given: Given) -> Response:
            done = act(memory, given)
            flashes[key := secrets.token_hex(8)] = Flash(done.said, [*memory.notices], done.undo)
            for old in [*flashes][:-_FLASHES]:
                flashes.pop(old, None)
            to = given["back"] if is_own(given.get("back", "")) else done.to
            return RedirectResponse(URL(to).include_query_params(done=key), 303)

        return Route(path, handler(respond), methods=["POST"])

    return [
        page("/", work.now),
        page("/tasks", work.tasks),
        page("/backlog", work.backlog),
        page("/tasks/{id}", work.task),
        page("/tasks/{id}/output", work.output),
        page("/notes", notes.notes),
        page("/notes/{id}", notes.note),
        page("/review", notes.review),
        page("/inbox", notes.inbox),
        page("/search", notes.search),
        page("/conversations", past.conversations),
        page("/conversations/{id}", past.conversation),
        page("/commits/{id}", past.item),
        page("/documents/{id:path}", past.item),
        page("/why", past.why),
        page("/brief", agents.brief),
        page("/reflection", agents.reflection),
        action("/notes", actions.add),
        action("/notes/{id}/{action}", actions.change),
        action("/lessons/{id}/{action}", actions.decide),
        action("/inbox/{id}/{action}", actions.judge),
        action("/tasks/{id}/{action}", actions.change_task),
        action("/conversations/{id}/{action}", actions.pass_on),
        action("/quotations", actions.mark),
        Route("/show/{id:path}", handler(_show)),
        Route("/version", handler(lambda memory, *_: PlainTextResponse(version(memory)))),
    ]
