"""Routes: each opens the memory, calls a page or an action, and renders the result."""

from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from passdown import PastItem, Proposal, Task
from passdown.api import Passdown
from passdown.base.errors import NotFound, PassdownError
from passdown.base.values import Json
from passdown.live.callers import Origin
from passdown.web import actions
from passdown.web.addresses import address, is_own
from passdown.web.guard import MAX_FORM, typed_in
from passdown.web.outcomes import Flash, Outcomes
from passdown.web.pages import agents, notes, past, rules, work
from passdown.web.rendering import prepare, render, version

Given = dict[str, str]
Respond = Callable[[Passdown, Request, Given], Response]


def _show(memory: Passdown, request: Request, given: Given) -> Response:
    """Leads from any id to its page."""
    try:
        found = memory.show(given["id"]).subject
    except NotFound:  # a harness's own memory has a page too
        return RedirectResponse(address("note", given["id"]), 303)
    if isinstance(found, Proposal):
        return RedirectResponse(address("note", found.note) if found.note else notes.place_of(memory, found), 303)
    kind = found.kind if isinstance(found, PastItem) else "task" if isinstance(found, Task) else "note"
    line = given["id"].rpartition(":")[2] if isinstance(found, PastItem) else ""
    return RedirectResponse(
        address(kind, found.id) + f"?from={line}#turns" * (":" in given["id"] and line.isdecimal()), 303
    )


def _lost(memory: Passdown, request: Request, given: Given) -> Response:
    raise NotFound("no page has this address")


def _came_from(request: Request) -> str:
    path = request.headers.get("referer", "").removeprefix(str(request.base_url).rstrip("/")).removesuffix("/try")
    return path if is_own(path) else "/"


def _failed(request: Request, given: Given, error: Exception, memory: Passdown | None) -> Response:
    values = {
        "message": str(error),
        "typed": typed_in(given) if request.method == "POST" else [],
        "back": _came_from(request),
    }
    return HTMLResponse(render(memory, request, "error.html", values), 404 if isinstance(error, NotFound) else 400)


def routes(folder: str) -> list[Route]:
    outcomes = Outcomes()
    prepare()

    def handler(respond: Respond) -> Callable[[Request], Awaitable[Response]]:
        def run(request: Request, given: Given) -> Response:
            memory = None
            try:
                with Passdown.open(folder) as memory, memory.acting(Origin(person=True)):
                    return respond(memory, request, given)
            except (PassdownError, OSError) as error:
                return _failed(request, given, error, memory)

        async def endpoint(request: Request) -> Response:
            sent = await request.form(max_part_size=MAX_FORM) if request.method == "POST" else request.query_params
            given = {name: value.replace("\r\n", "\n") for name, value in sent.items() if isinstance(value, str)}
            return await run_in_threadpool(run, request, given | request.path_params)

        return endpoint

    def page(path: str, make: Callable[[Passdown, Given], Json], method: str = "GET") -> Route:
        def respond(memory: Passdown, request: Request, given: Given) -> Response:
            values = {"version": version(memory), "flash": outcomes.flash(given.get("done", "")), **make(memory, given)}
            values |= {"waiting": memory.inbox.count(), "notices": memory.notices}
            return HTMLResponse(render(memory, request, f"{make.__name__}.html", values))

        return Route(path, handler(respond), methods=[method])

    def action(path: str, act: Callable[[Passdown, Given], actions.Done]) -> Route:
        def respond(memory: Passdown, request: Request, given: Given) -> Response:
            def do() -> tuple[str, Flash]:
                done = act(memory, given)
                to = given["back"] if is_own(given.get("back", "")) else done.to
                return to, Flash(done.said, [*memory.notices], done.undo, _came_from(request), done.inverse)

            return RedirectResponse(outcomes.after(given.get("once") and (path, given), do), 303)

        return Route(path, handler(respond), methods=["POST"])

    return [
        page("/", work.now),
        page("/tasks", work.tasks),
        page("/backlog", work.backlog),
        page("/tasks/{id}", work.task),
        page("/tasks/{id}/output", work.output),
        page("/notes", notes.notes),
        page("/notes/{id}", notes.note),
        page("/rules", rules.rules),
        page("/rules/{id}", rules.rule),
        page("/rules/{id}/try", rules.rule),
        page("/rules/{id}/try", rules.rule, "POST"),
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
        action("/rules/{id}", actions.arm),
        action("/undo/{events}", actions.undo),
        action("/undo/of/{key}", lambda memory, form: actions.invert(memory, outcomes.flash(form["key"]))),
        action("/forget", actions.forget),
        action("/quotations", actions.mark),
        Route("/show/{id:path}", handler(_show)),
        Route("/version", handler(lambda memory, *_: PlainTextResponse(version(memory)))),
        Route("/{rest:path}", handler(_lost)),
    ]
