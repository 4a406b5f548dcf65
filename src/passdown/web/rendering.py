"""From a page's values to HTML."""

import os
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from starlette.requests import Request

from passdown.activity import conversation
from passdown.api import Passdown
from passdown.base.clock import epoch, stamp
from passdown.base.text import clip, count
from passdown.base.values import Json
from passdown.brief import shown
from passdown.memory.note import KINDS
from passdown.memory.task import PRIORITIES
from passdown.web.addresses import address

_ONCE = ("token", "done")
_NAMED = r"(?:(?<=repeats )|(?<=decision )|(?<=constraint )|(?<=note )|(?<=reverts )|(?<= by ))([0-9a-f]{8,40})\b"


class Flash(NamedTuple):
    """What an action has to say on the page that follows it."""

    said: str
    notices: Sequence[str] = ()
    undo: str | None = None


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


def _when(at: str, day: bool = False) -> Markup:
    """In UTC and marked so. The page's script puts it in the reader's zone."""
    if len(at) <= 10:
        return Markup("<span>{}</span>").format(at)
    at = stamp(epoch(at))
    text = at[:10] if day else f"{at[:16].replace('T', ' ')} UTC"
    return Markup('<time datetime="{}" class="{}">{}</time>').format(at, "day" if day else "minute", text)


_templates = Environment(loader=PackageLoader("passdown.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_templates.filters.update(coded=_coded, linked=_linked, clip=clip, counted=count, when=_when, thousands="{:,}".format)
_templates.globals.update(
    kinds=list(KINDS), priorities=PRIORITIES, address=address, shown=shown, conversation=conversation
)


def version(memory: Passdown) -> str:
    """Changes with most of what a page shows.

    The page's script looks for the rest, such as a deleted file, by itself.
    """
    project, latest = memory.project, [each.last_active for each in memory.conversations.list(1, all=True)]
    parts = memory.history.version(), memory.history.personal_version(), memory.inbox.count(), *latest
    return ":".join(map(str, (*parts, project.branch, project.commit, bool(project.off_because))))


def render(memory: Passdown, request: Request, template: str, values: Json, flash: Flash | None = None) -> str:
    asked = {name: value for name, value in request.query_params.items() if name not in _ONCE}

    def link(**changes: object) -> str:
        """This page's address with some of its parameters changed."""
        query = urlencode({name: value for name, value in (asked | changes).items() if value})
        return request.url.path + (f"?{query}" if query else "")

    @cache
    def task_title(id: str) -> str | None:
        return memory.tasks.titles([id]).get(id)

    shared = {
        "project": os.path.basename(memory.project.main_root),
        "branch": memory.project.branch,
        "off": memory.project.off_because,
        "has_links": memory.project.has_links,
        "waiting": memory.inbox.count() if "version" in values else 0,  # an error may be that of the store
        "notices": memory.notices,
        "describe": lambda event: memory.history.describe(event),
    }
    helpers = {"asked": asked, "link": link, "task_title": task_title, "flash": flash}
    return _templates.get_template(template).render(**shared, **helpers, **values)
