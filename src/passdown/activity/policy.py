"""What may be kept of a project's conversations. The walk applies it to what is read, the eraser to what was kept.

A conversation is judged by the settings of its own work tree, so that no work tree's can erase another's.
"""

import os
import time
from functools import cached_property

from passdown.activity import enforcement, exclusions
from passdown.activity.enforcement import Enforced, Terms, terms_of
from passdown.activity.privacy import Privacy
from passdown.base.clock import DAY
from passdown.base.errors import PassdownError
from passdown.base.project import Project
from passdown.base.secrets import mask
from passdown.base.settings import Settings, of_tree
from passdown.base.values import key_of
from passdown.text.quotes import Fingerprints

FORGOTTEN = "[forgotten]"


class Policy:
    """As things stand when it is made. With no project, only the user's own settings and ledger count."""

    def __init__(self, project: Project | None, settings: Settings) -> None:
        self.project, self._own = project, settings
        self._ledger = exclusions.size(project) if project else 0
        self.kept_out = exclusions.KeptOut(project)
        self._quotes = Fingerprints(self.kept_out.quotes)
        self._settings = {project.root: settings} if project else {}
        self._last_known = enforcement.load(project).trees if project else {}

    @classmethod
    def of_folder(cls, folder: str) -> "Policy":
        """That of whatever project a conversation was held in."""
        try:
            project = Project(folder, other=True) if os.path.isabs(folder) else None
        except (PassdownError, ValueError):
            project = None
        return cls(
            project, of_tree(project, project.root, forgiving=True) if project else Settings(os.devnull, forgiving=True)
        )

    def _of(self, root: str) -> Settings:
        if self.project and root not in self._settings:
            self._settings[root] = of_tree(self.project, root, forgiving=True)
        return self._settings.get(root, self._own)

    def terms(self, root: str) -> Terms:
        """A work tree that was closed when it was removed stays so, though its settings went with it."""
        now, last = terms_of(self._of(root), root), self._last_known.get(root)
        if last is None or os.path.isdir(root):
            return now
        return now._replace(observes=now.observes and last.observes, past=now.past and last.past)

    def erases(self, root: str, at: float | None = None) -> bool:
        """Whether a conversation held there must go. With the time of its end: whether it must leave the past."""
        terms = self.terms(root)
        closed = not terms.observes or (at is not None and (not terms.past or at < time.time() - terms.days * DAY))
        return closed and not self._of(root).hides_by_fault

    @property
    def has_no_past(self) -> bool:
        """Whether the index itself must go: one work tree's word is not enough for that."""
        return all(not self.terms(root).past and not self._of(root).hides_by_fault for root in self._trees)

    @cached_property
    def _trees(self) -> list[str]:
        return self.project.worktrees() if self.project else []

    @cached_property
    def patterns(self) -> list[str]:
        """All work trees share one index, so a path that is private in one is so in all."""
        trees = (self._of(root) for root in self._trees if not Privacy(self._of(root), root).hides(""))
        return sorted(
            {pattern for settings in (trees if self.project else [self._own]) for pattern in settings.trail_ignore}
        )

    @cached_property
    def key(self) -> str:
        """Changes with what `clean` would do. Empty while that is nothing."""
        return key_of(self.patterns, sorted(self._quotes.all)) if self.patterns or self._quotes.all else ""

    def privacy(self, root: str) -> Privacy:
        return Privacy(self._of(root), root, self.patterns)

    def quotes(self, text: str) -> bool:
        """Whether it quotes a forgotten note, which was masked when it was stored."""
        return bool(self._quotes.all) and (self._quotes.are_in(text) or self._quotes.are_in(mask(text)[0]))

    def unquoted(self, text: str) -> str:
        return FORGOTTEN if self.quotes(text) else text

    def clean(self, text: str, root: str) -> str:
        return self.privacy(root).scrubbed(self.unquoted(text)) if self.key else text

    @property
    def is_outdated(self) -> bool:
        """For work that takes long: something has been forgotten since, or a setting has changed."""
        changed = any(settings.have_changed for settings in self._settings.values())
        return changed or bool(self.project and exclusions.has_erasures(self.project, self._ledger))

    def enforced(self) -> Enforced:
        """What holds once every store has conformed to it."""
        closed = {root: terms for root, terms in self._last_known.items() if not (terms.observes and terms.past)}
        return Enforced(self._ledger, closed | {root: self.terms(root) for root in self._trees})
