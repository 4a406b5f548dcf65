"""The trail, with its conversations typed."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from passdown.activity.activity import LIVE_SECONDS
from passdown.activity.state import AN_INVESTIGATION, ConversationState, Progress
from passdown.base.values import Json
from passdown.store.trail import MAX_CONVERSATIONS, TrailFile

if TYPE_CHECKING:
    from passdown.activity.policy import Policy


class Trail(TrailFile):
    def get(self, conversation: str) -> ConversationState:
        return ConversationState.from_json(self.load(conversation))

    @contextmanager
    def changing(self, conversation: str) -> Iterator[ConversationState]:
        """A conversation's state, saved when the block ends."""
        with self.writing():
            yield (state := self.get(conversation))
            state.seen = time.time()
            self.save(conversation, state.seen, state.to_json())

    def worked(
        self, since: float, *, branch: str | None = None, limit: int = MAX_CONVERSATIONS
    ) -> list[tuple[str, ConversationState]]:
        """Conversations that changed or investigated something, the latest first."""
        found = self.active_since(since, branch, AN_INVESTIGATION, limit)
        return [(id, ConversationState.from_json(state)) for id, state in found]

    def heard_from(self, since: float, limit: int) -> list[tuple[str, ConversationState]]:
        """All, the latest first."""
        return [(id, ConversationState.from_json(state)) for id, state in self.active_since(since, None, 0, limit)]

    def live(self, limit: int) -> list[tuple[str, ConversationState]]:
        """Those that may still be running, without their sub-agents."""
        states = self.heard_from(time.time() - LIVE_SECONDS, limit)
        return [(id, state) for id, state in states if state.harness and not (state.ended or state.parent)]

    def adopt(self, conversation: str, state: ConversationState) -> None:
        """Add a conversation read from a transcript, unless hooks saw it."""
        with self.db.transaction():
            if not self.load(conversation):
                self.save(conversation, state.seen, state.to_json())

    def conform(self, policy: "Policy", main_root: str) -> None:
        gone = policy.kept_out.agents

        def change(id: str, stored: Json) -> Json | None:
            state = ConversationState.from_json(stored)
            root = state.worktree or main_root
            if id in gone or state.parent in gone:
                return None
            state.work = Progress() if policy.erases(root) else state.work.cleaned(policy, root)
            return state.to_json()

        if os.path.exists(self.path):
            self.revise(change, lambda text: policy.clean(text, main_root) != text)
