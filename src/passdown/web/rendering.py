"""From a page's values to HTML."""

import os
import re
import secrets
from functools import cache
from importlib import import_module
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape
from starlette.requests import Request

from passdown.activity import conversation
from passdown.api import Passdown
from passdown.base.clock import epoch, stamp
from passdown.base.strings import clip, count
from passdown.base.values import Json
from passdown.display import facts
from passdown.memory.note import KINDS
from passdown.memory.task import PRIORITIES
from passdown.web.addresses import address

_PASSING = ("token", "done")
_MAX_LINES = 5000
_NAMED = r"(?:(?<=repeats )|(?<=decision )|(?<=constraint )|(?<=note )|(?<=reverts )|(?<= by ))([0-9a-f]{8,40})\b"


def _coded(text: str) -> Markup:
    """Text, escaped, with what stands between backticks set as code."""
    return Markup().join(
        Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in enumerate(text.split("`"))
    )


def _linked(text: str) -> Markup:
    """One of Passdown's own sentences, with the ids that it names as links."""
    return Markup().join(
        Markup('<a href="/show/{0}">{0}</a>').format(part) if n % 2 else _coded(part)
        for n, part in enumerate(re.split(_NAMED, text))
    )


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _by_line(text: str) -> Markup:
    """Text that may change while it is read. With an element for each line, a reader's place and selection stay."""
    lines = text.splitlines(keepends=True)
    if len(lines) > _MAX_LINES:
        return escape(text)
    return Markup().join(Markup('<span class="line">{}</span>').format(line) for line in lines)


def _when(at: str, day: bool = False) -> Markup:
    """In UTC and marked so. The page's script puts it in the reader's zone."""
    if len(at) <= 10:
        return Markup("<span>{}</span>").format(at)
    at = stamp(epoch(at))
    text = f"{at[: 10 if day else 16].replace('T', ' ')} UTC"
    return Markup('<time datetime="{}" class="{}">{}</time>').format(at, "day" if day else "minute", text)


_templates = Environment(loader=PackageLoader("passdown.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_templates.filters.update(coded=_coded, linked=_linked, clip=clip, counted=count, when=_when, thousands="{:,}".format)
_templates.filters.update(sentence=_sentence, by_line=_by_line)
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
    return _templates.get_template(template).render(**(_about(memory) if memory else {}), **helpers, **values)
