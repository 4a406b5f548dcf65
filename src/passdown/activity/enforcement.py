"""Whether the local stores have been made to obey the ledger and the privacy settings as they now are.

Hooks ask this before they quote anything, so it reads little and loads less.
"""

import json
from contextlib import suppress
from typing import NamedTuple

from passdown.activity import exclusions
from passdown.base.project import Project
from passdown.base.settings import Settings

ENFORCED = "enforced.json"


class Terms(NamedTuple):
    """What one work tree's settings allow."""

    observes: bool = True
    past: bool = True
    days: int = Settings.past_days
    ignored: str = ""  # a key of the patterns


class Enforced(NamedTuple):
    """`ledger` is its size."""

    ledger: int
    trees: dict[str, Terms]


def terms_of(settings: Settings, root: str) -> Terms:
    if not settings.trail_ignore:
        return Terms(settings.trail, settings.past, settings.past_days)
    from zlib import crc32

    from passdown.activity.privacy import Privacy

    ignored = f"{crc32(json.dumps(sorted(settings.trail_ignore)).encode()):x}"
    return Terms(Privacy(settings, root).observes, settings.past, settings.past_days, ignored)


def load(project: Project) -> Enforced:
    with suppress(OSError, ValueError, TypeError, KeyError), open(project.file(ENFORCED), "rb") as file:
        kept = json.load(file)
        return Enforced(int(kept["size"]), {root: Terms(**terms) for root, terms in kept["trees"].items()})
    return Enforced(0, {})


def save(project: Project, done: Enforced) -> None:
    from passdown.base.files import write_file

    trees = {root: terms._asdict() for root, terms in done.trees.items()}
    write_file(project.file(ENFORCED), json.dumps({"size": done.ledger, "trees": trees}), durable=False)


def is_due(project: Project, settings: Settings) -> bool:
    done = load(project)
    before = done.trees.get(project.root) or (done.trees and done.trees.get(project.main_root)) or Terms()
    return before != terms_of(settings, project.root) or exclusions.has_erasures(project, done.ledger)
