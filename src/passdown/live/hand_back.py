"""The agent hands its turn back. It is sent back once at most; where it cannot be, it is told at the next prompt."""

import time
from collections.abc import Callable, Sequence

from passdown.activity import shell
from passdown.activity.activity import Reply
from passdown.base import background
from passdown.base.strings import clip
from passdown.brief.quoting import OPEN, inert, quote, wrapped
from passdown.check import matching
from passdown.check.journal import Entry
from passdown.check.judge import MOST_FINDINGS
from passdown.code import diffs
from passdown.live.acting import Acting, Due, line_key, unmet
from passdown.store.rules import Firing, Outcome

_LONGEST = 80  # seconds; the harness's own limit on this hook is a little more
_OTHER_HOOK = 3  # seconds in which the hook that is waited for has asked for a check, if it ever will
_WAY_OUT = "Put that right. If the user asked for it this way, or the rule does not apply, say so in a line and finish."


class HandBack:
    def __init__(self, acting: Acting, meanwhile: Callable[[Reply], None]) -> None:
        self._acting, self._journal, self._meanwhile = acting, acting.journal, meanwhile
        self._activity, self._workspace = acting.activity, acting.workspace

    def prompt(self) -> Reply:
        """Some harnesses bring our own reason for sending the agent back as a prompt, which starts no turn."""
        if not self._activity.is_typed or OPEN in self._activity.text or self._activity.agent:
            return Reply()
        self._acting.writer.catch_up(all_over=True)
        waiting = [entry for entry in self._journal.entries() if entry.mark == "judged"]
        self._acting.writer.request()
        lines, rule = self._told(waiting[-1]) if waiting else ([], "")
        heading = "Your last change seems to go against what is on record here:"
        closing = "Put that right too, unless the user's requests say otherwise or it does not apply."
        return (
            Reply(wrapped([heading, *lines, closing]), f'Passdown told the agent of a rule: "{rule}"')
            if lines
            else Reply()
        )

    def stop(self) -> Reply:
        acting, activity = self._acting, self._activity
        if activity.hands_back == "not yet":  # the stop that follows does not repeat these words
            self._journal.add(Entry(closing=acting.writer.closing()))
            return Reply()
        hunks = acting.writer.catch_up(all_over=True)
        acting.await_late_hooks(acting.rules)
        self.settle()
        turn = self._journal.turn()
        closing = acting.writer.closing() or next((entry.closing for entry in turn[-1:]), "")
        if activity.is_interrupted or matching.asks(closing):
            return Reply()
        may_send = activity.hands_back != "never" and not any(entry.mark == "sent back" for entry in turn)
        due = (
            [*acting.on_added(hunks), *self._undone()][:MOST_FINDINGS]
            if may_send or activity.hands_back == "never"
            else []
        )
        if may_send and (said := acting.fire(due))[0]:
            return self._sent_back(*said)
        asked = self._ask(turn, closing, due)
        return (
            self._awaited(asked, self._workspace.settings.check_seconds)
            if asked and may_send and activity.hands_back == "now"
            else Reply()
        )

    def waking(self) -> Reply:
        """In a hook that nobody waits for, beside the one that calls `stop`."""
        began = time.time()
        self._meanwhile(Reply(patience=_LONGEST))
        while time.time() < began + _OTHER_HOOK:
            turn = self._journal.turn()
            if any(entry.mark == "sent back" for entry in turn):
                break
            if asked := [
                entry.n for entry in turn if entry.mark in ("asked", "judged") and entry.at > began - _OTHER_HOOK
            ]:
                return self._awaited(asked[-1], _LONGEST - _OTHER_HOOK)
            time.sleep(0.1)
        return Reply()

    def _undone(self) -> list[Due]:
        rules = matching.left_undone(self._acting.rules, self._journal.actions())
        return [Due(rule, "hand-back", detail=unmet(rule)) for rule in rules if not self._acting.is_quiet(rule)]

    def _ask(self, turn: Sequence[Entry], closing: str, due: Sequence[Due]) -> int | None:
        """Has a model check the turn, in a process of its own. A turn is checked once. What patterns found, and the
        harness cannot be told now, waits with it."""
        is_due = self._workspace.settings.auto_check and not any(
            entry.mark in ("asked", "judged", "told") and entry.call for entry in turn
        )
        is_due = is_due and bool(diffs.net(hunk for entry in turn if entry.action for hunk in entry.action.hunks))
        if not (is_due or due):
            return None
        found = [matching.Finding(each.rule.id, text=self._acting.writer.kept(each.detail, 400)) for each in due]
        harness = self._workspace.caller().harness or ""
        n = self._journal.add(
            Entry(mark="asked" if is_due else "judged", call=harness * is_due, closing=closing, findings=found)
        )
        if is_due:
            background.start(self._workspace.project.root, "check", "--background", self._journal.conversation, str(n))
        return n if is_due else None

    def _awaited(self, n: int, seconds: float) -> Reply:
        self._meanwhile(Reply(patience=(seconds := min(seconds, _LONGEST))))
        until = time.monotonic() + seconds
        while (entry := self._journal.get(n)) and entry.mark == "asked" and time.monotonic() < until:
            time.sleep(0.1)
        # Once the person has gone on, the agent is not pulled back to the turn before.
        if not (entry and entry.mark == "judged" and any(each.n == n for each in self._journal.turn())):
            return Reply()
        lines, rule = self._told(entry)
        return self._sent_back(lines, rule) if lines else Reply()

    def _told(self, entry: Entry) -> tuple[list[str], str]:
        acting, rules = self._acting, {rule.id: rule for rule in self._acting.rules}
        self._journal.replace(entry._replace(mark="told", findings=(), words={}))
        lines, first = list[str](), ""
        for finding in entry.findings[:MOST_FINDINGS]:
            where = f"{inert(finding.file, 200)}{f':{finding.line}' * bool(finding.line)}: " * bool(finding.file)
            if rule := rules.get(finding.note):
                by_pattern = rule.trigger.needs and not rule.trigger.pattern and not finding.file
                said, words = acting.fire(
                    [Due(rule, "hand-back" if by_pattern else "judged", detail=where + inert(finding.text, 400))]
                )
            elif words := entry.words.get(finding.note, ""):  # a decision, which has no trigger
                acting.file.fire(finding.note, acting.agent, "judged", "")
                said = [f"- {quote(words, 600)} [{finding.note[:8]}]", f"  {where}{inert(finding.text, 400)}"]
            else:
                continue
            lines, first = [*lines, *said], first or clip(words, 120)
        return lines, first

    def _sent_back(self, lines: Sequence[str], rule: str) -> Reply:
        self._journal.add(Entry(mark="sent back"))
        heading = "Before you finish: this turn seems to go against what is on record here."
        return Reply(refusal=wrapped([heading, *lines, _WAY_OUT]), notice=f'Passdown sent the agent back: "{rule}"')

    def end(self) -> None:
        """A headless run ends with each turn, so what waits to be told is kept for its resumption."""
        if not any(
            entry.mark == "asked" or (entry.mark == "judged" and entry.findings) for entry in self._journal.turn()
        ):
            self._acting.file.end(self._journal.conversation)

    def settle(self) -> None:
        """The agent has had its chance to act on what it was told."""
        firings = self._acting.file.firings(conversation=self._acting.agent)
        for firing in (each for each in firings if not each.outcome):
            if outcome := self._outcome(firing, firings):
                self._acting.file.settle(firing, outcome)

    def _outcome(self, firing: Firing, firings: Sequence[Firing]) -> Outcome:
        entries, rule = (
            self._journal.entries(),
            next((rule for rule in self._acting.rules if rule.id == firing.rule), None),
        )
        actions = [entry.action for entry in entries if entry.action]
        if firing.moment == "edit":
            if not any(action.hunks for action in actions):  # no words are kept, so it cannot be known
                return ""
            left = {
                line_key(hunk.path, text)
                for hunk in diffs.net(h for action in actions for h in action.hunks)
                for _, text in hunk.added()
            }
            stands = not left.isdisjoint(firing.key.split())
        elif firing.moment == "hand-back" and rule:
            stands = not any(
                entry.action and rule.id in entry.action.settles and entry.at > firing.at for entry in entries
            )
        elif firing.moment == "judged":
            stands = not any(
                entry.action
                and entry.at > firing.at
                and (entry.action.hunks or (shell.runs(entry.action.text) and entry.action.kind == "command"))
                for entry in entries
            )
        else:
            stands = any(
                each.rule == firing.rule and each.n > firing.n and each.outcome == "overruled" for each in firings
            )
        return "overruled" if stands else "heeded"
