"""Recent conversations: what hooks saw of them, what the past knows, and what git says has happened since."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from passdown.activity.conversation import Conversation, conversation
from passdown.activity.state import ConversationState, Progress
from passdown.base.clock import DAY
from passdown.base.errors import StoreError
from passdown.memory.workspace import Workspace
from passdown.past import access, closing
from passdown.store.past import EndingRow

RECENT_WORK = 14 * DAY
_LOOKED_AT = 40

Known = tuple[str, ConversationState]


class Work:
    """Of conversations that were active after `since`."""

    def __init__(self, workspace: Workspace, since: float, limit: int = _LOOKED_AT) -> None:
        self._workspace, self._since, self._limit = workspace, since, limit

    def _endings(self, instances: Sequence[str], limit: int) -> dict[str, EndingRow]:
        workspace, settings = self._workspace, self._workspace.settings
        oldest = time.time() - settings.past_days * DAY
        with suppress(StoreError), access.reading(workspace) as past:
            if past and workspace.observes:
                return {row.instance: row for row in past.endings(self._since, instances, limit) if row.at >= oldest}
        return {}

    @cached_property
    def _indexed(self) -> dict[str, EndingRow]:
        return self._endings((), self._limit)

    def _unheard(self, row: EndingRow) -> ConversationState:
        """One from before Passdown was set up, or that was killed before its first turn ended."""
        state = self._workspace.trail.get(row.instance)
        state.harness, state.seen = row.harness, max(row.at, state.seen)
        state.branch = row.branch if state.branch is None else state.branch
        state.work = Progress.from_json(closing.from_body(row.body).work)
        return state

    def latest(self, branch: str | None = None) -> list[Known]:
        """Those that did some work, the latest first."""
        found = dict(self._workspace.trail.worked(self._since, branch=branch, limit=self._limit))
        rows = (row for id, row in self._indexed.items() if id not in found and branch in (None, row.branch))
        unheard = {row.instance: self._unheard(row) for row in rows}
        found |= {id: state for id, state in unheard.items() if branch in (None, state.branch)}
        return sorted(found.items(), key=lambda known: -known[1].seen)[: self._limit]

    def here(self, without: Sequence[str | None]) -> list[Known]:
        """Those of this branch, under any name that it has had, or else of the one that it is stacked on."""
        project = self._workspace.project
        if own := [known for known in self.latest(project.branch or "") if known[0] not in without]:
            return own
        others = [known for known in self.latest() if known[0] not in without and known[1].branch]
        if not (others and project.branch):
            return []
        from passdown.memory.branches import Branches

        near = Branches(self._workspace).nearest({id: [state.branch or ""] for id, state in others})
        return [known for known in others if known[0] in near]

    def described(self, chosen: Sequence[Known]) -> list[Conversation]:
        missing = [id for id, _ in chosen if id not in self._indexed]
        rows = self._indexed | (self._endings(missing, 0) if missing else {})
        return [self._since_then(self._with_past(id, state, rows), state) for id, state in chosen]

    def _with_past(self, id: str, state: ConversationState, rows: Mapping[str, EndingRow]) -> Conversation:
        work = conversation(id, state)
        if id not in rows:
            return work
        end = closing.from_body(rows[id].body)
        goal, request, offer, plan, message, afterwards = (
            said or None for said in (end.goal, end.request, end.offer, end.plan, end.message, end.afterwards)
        )
        same_check = work.passed is False and (end.work.get("check") or {}).get("command") == work.command
        work = work._replace(
            goal=goal,
            request=request,
            offer=offer,
            plan=plan,
            done=[*filter(None, end.work.get("done", ()))],
            ruled_out=end.ruled_out,
            failure=end.failure if same_check else (),
        )
        last = state.work.last_word or state.work.message
        if last and closing.mark_of(last) not in end.heard:  # the index is behind
            return work
        return work._replace(message=message, afterwards=afterwards, cut_short=end.cut_short, message_outdated=False)

    def _since_then(self, work: Conversation, state: ConversationState) -> Conversation:
        """git is asked only if a file has changed since its edit, or HEAD since a failure."""
        project, check = self._workspace.project, state.work.check
        root = state.worktree or project.root
        if not project.git or not os.path.isdir(root):
            return work
        moved = work.passed is False and check is not None and (root != project.root or check.commit != project.commit)
        touched = [path for path in work.files if _has_changed(os.path.join(root, path), state, path)]
        if not (moved or touched):
            return work
        from passdown.code.changes import commits_since, still_changed
        from passdown.memory.branches import Branches

        if root == project.root and Branches(self._workspace).standing(state.branch or None) == "unmerged":
            return work  # its files have changed only because another branch is checked out

        deadline = self._workspace.git_deadline()
        kept = (
            still_changed(root, touched, state.work.base, state.began or state.seen - DAY, deadline) if touched else ()
        )
        return work._replace(
            files=[path for path in work.files if path not in touched or path in kept],
            commits_since=commits_since(root, check.commit, check.at or state.seen, deadline) if moved and check else 0,
        )


def _has_changed(full: str, state: ConversationState, path: str) -> bool:
    stamp = state.work.stamps.get(path)
    try:
        changed = os.stat(full).st_mtime_ns
    except (OSError, ValueError):
        return stamp is not None
    return changed > state.seen * 1e9 if stamp is None else changed != stamp
