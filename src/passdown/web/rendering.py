"""From a page's values to HTML."""

import os
import re
import secrets
from collections.abc import Callable
from functools import cache
from importlib import import_module
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape
from starlette.requests import Request

from passdown.activity import conversation
from passdown.api import Passdown
from passdown.base.clock import epoch, is_date, stamp
from passdown.base.strings import clip, count
from passdown.base.values import Json
from passdown.display import facts
from passdown.memory.note import KINDS
from passdown.memory.task import PRIORITIES
from passdown.text.prose import without_bold
from passdown.web.addresses import address
from passdown.web.prose import Prose

_PASSING = ("token", "done")
_MAX_LINES = 5000
_FLAGS = r"(?:; tick them with `task check`, or use --force)|--((?:if-\w+|unless|needs))\b"


def _sentence(text: str) -> str:
    """One of Passdown's own messages. An id or a path at its start stays as it is, and no flag is advised."""
    text = re.sub(_FLAGS, lambda flag: f"“{flag[1].replace('-', ' ')}”" if flag[1] else ". Tick them first", text)
    return text[:1].upper() + text[1:] if re.match(r"[a-z']+[,:]? ", text) else text


def _plain(text: str) -> str:
    """For a link's own text, which can hold no other."""
    return re.sub(r"(?m)^#{1,6} |^```.*\n?", "", without_bold(text))


def _prose(way: Callable[[Prose, str], Markup]) -> Callable[[Context, str], Markup]:
    return pass_context(lambda context, text: way(context["prose"], text))


def _by_line(text: str) -> Markup:
    """Text that may change while it is read. With an element for each line, a reader's place and selection stay."""
    lines = text.splitlines(keepends=True)
    if len(lines) > _MAX_LINES:
        return escape(text)
    return Markup().join(Markup('<span class="line">{}</span>').format(line) for line in lines)


def _when(at: str, day: bool = False) -> Markup:
    """In UTC and marked so. The page's script puts it in the reader's zone."""
    if not at or is_date(at):
        return Markup("<span>{}</span>").format(at[:10])
    at = stamp(epoch(at))
    text = f"{at[: 10 if day else 16].replace('T', ' ')} UTC"
    return Markup('<time datetime="{}" class="{}">{}</time>').format(at, "day" if day else "minute", text)


_templates = Environment(loader=PackageLoader("passdown.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_templates.filters.update(plain=_plain, clip=clip, counted=count, when=_when, thousands="{:,}".format)
_templates.filters.update(sentence=_sentence, by_line=_by_line)
_templates.filters.update(linked=_prose(Prose.line), names=_prose(Prose.names), markdown=_prose(Prose.markdown))
_templates.globals.update(
    kinds=list(KINDS), priorities=PRIORITIES, address=address, shown=facts, conversation=conversation
)


def prepare() -> None:
    """So that no page's first visit waits for its template, or for the code behind it."""
    import_module("passdown.display.review")
    import_module("passdown.brief.make")
    for name in _templates.list_templates():
        _templates.get_template(name)


def version(memory: Passdown) -> str:
    """Changes with most of what a page shows.

    The page's script looks for the rest, such as a deleted file, by itself.
    """
    project, latest = memory.project, [each.last_active for each in memory.conversations.list(1, all=True)]
    parts = memory.history.version(), memory.history.personal_version(), memory.inbox.count(), *latest
    return ":".join(map(str, (*parts, project.branch, project.commit, bool(project.off_because))))


def _about(memory: Passdown) -> Json:
    """What any page may show. The store is not read until a template asks, since an error may be the store's."""
    project = memory.project
    return {
        "project": os.path.basename(project.main_root),
        "branch": project.branch,
        "off": project.off_because,
        "has_links": project.has_links,
        "has_tasks": lambda: bool(memory.tasks.list(all=True, limit=1)),
        "describe": lambda event: memory.history.describe(event),
        "task_title": cache(lambda id: memory.tasks.titles([id]).get(id)),
    }


def render(memory: Passdown | None, request: Request, template: str, values: Json) -> str:
    """There is no memory where the project's folder has gone."""
    asked = {name: value for name, value in request.query_params.items() if name not in _PASSING}

    def link(**changes: object) -> str:
        """This page's address with some of its parameters changed."""
        query = urlencode({name: value for name, value in (asked | changes).items() if value})
        return "/" + quote(request.scope["path"].lstrip("/")) + (f"?{query}" if query else "")

    helpers = {"asked": asked, "link": link, "follows": request.method == "GET", "nonce": secrets.token_hex(8)}
    helpers["prose"] = Prose(memory)
    return _templates.get_template(template).render(**(_about(memory) if memory else {}), **helpers, **values)
