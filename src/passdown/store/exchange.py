"""Exchange between clones through git.

Each replica has a ref under refs/passdown/. Each commit on it holds only the events that it adds, as JSON lines, so
a sync costs what is new. Only `forget` rewrites a ref.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.git import GitError, git_answer, git_text, run_git
from passdown.base.values import encode, key_of
from passdown.store import wire
from passdown.store.event import FORGOTTEN, Event, Stored, unseal
from passdown.store.log import MAX_EVENT, Log

PREFIX = "refs/passdown/"
MAX_SEGMENT = 8 * MAX_EVENT  # the largest event, escaped
MAX_INCOMING = 2 << 30  # bytes from one ref in one sync
_SEGMENT = 4 << 20
_ATTEMPTS = 4


class Synced(NamedTuple):
    remote: str
    received: int
    sent: int
    rewritten: int
    problems: list[str]


class Exchange:
    def __init__(self, log: Log, folder: str, remote: str, validate: Callable[[Event], None]) -> None:
        if remote.startswith("-"):
            raise InvalidInput(f"{remote!r} is not a git remote")
        self._log, self._folder, self.remote, self._validate = log, folder, remote, validate
        self.address = re.sub(r"(?<=://)[^/]*@", "", git_answer(folder, "remote", "get-url", remote) or remote)
        self._name = "sync:" + key_of(self.address)

    @property
    def known(self) -> bool:
        """Whether this clone has sent to the remote before."""
        return "sent" in json.loads(self._log.get(self._name) or "{}")

    def tips(self, timeout: float = 600) -> dict[str, str]:
        listed = run_git(self._folder, "ls-remote", self.remote, PREFIX + "*", timeout=timeout).decode(errors="replace")
        return {ref: commit for commit, ref in re.findall(rf"(?m)^([0-9a-f]+)\t({PREFIX}[0-9a-f]+)$", listed)}

    def sync(self, *, send: bool = True) -> Synced:
        received, refusal, before = 0, None, None
        for _ in range(_ATTEMPTS):
            tips = self.tips()
            if refusal and tips == before:  # not a race with another clone: the remote said no
                break
            state = json.loads(self._log.get(self._name) or "{}")
            if self._fetch(tips, state.get("tips", {})):
                state = {key: value for key, value in state.items() if key == "sent"} | {"position": 0}
            incoming, problems = self._read_new(tips, state.get("tips", {}))
            with self._log.write():
                incoming = self._sound(incoming, problems)
                held = {event.hash for events in incoming.values() for event, _ in events}
                unsent = [stored for stored in self._log.stored(state.get("position", 0)) if stored.hash not in held]
                received += self._log.receive(pair for events in incoming.values() for pair in events)
                position = self._log.last_seq()
            if not send:
                return Synced(self.address, received, 0, 0, list(problems.values()))
            sound = {ref: commit for ref, commit in tips.items() if ref not in problems}
            try:
                moved, rewritten = self._push(tips, sound, incoming, unsent)
            except GitError as error:
                refusal, before = error, tips
                continue
            read = {ref: commit for ref, commit in state.get("tips", {}).items() if ref in problems} | sound | moved
            with self._log.db.transaction():
                self._log.set(self._name, encode({"tips": read, "position": position, "sent": True}))
            return Synced(self.address, received, len(unsent), rewritten, list(problems.values()))
        raise GitError(f"{refusal}. {received} events were received; nothing was sent, and nothing is lost")

    def _fetch(self, tips: dict[str, str], read: dict[str, str]) -> bool:
        """Returns whether the remote may have lost events, so that all must be compared again."""
        changed = [ref for ref, commit in tips.items() if read.get(ref) != commit]
        if changed:
            specs = "".join(f"+{ref}:{ref}\n" for ref in changed).encode()
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
            run_git(self._folder, "fetch", *options, "--stdin", self.remote, feed=specs)
        return bool(read.keys() - tips.keys()) or any(
            ref in read and git_answer(self._folder, "merge-base", "--is-ancestor", read[ref], tips[ref]) is None
            for ref in changed
        )

    def _read_new(
        self, tips: dict[str, str], read: dict[str, str]
    ) -> tuple[dict[str, list[wire.Checked]], dict[str, str]]:
        incoming, problems = {}, {}
        for ref, commit in tips.items():
            if read.get(ref) != commit:
                try:
                    incoming[ref] = self._read(ref, commit, read.get(ref))
                except (InvalidInput, GitError) as error:
                    problems[ref] = f"{error}. Nothing new was taken from {ref}"
        return incoming, problems

    def _read(self, ref: str, commit: str, since: str | None) -> list[wire.Checked]:
        span = [commit, f"^{since}"] if since else [commit]
        objects = run_git(self._folder, "rev-list", "--objects", "--no-object-names", *span)
        listed = [
            line.split() for line in git_text(self._folder, "cat-file", "--batch-check", feed=objects).splitlines()
        ]
        blobs = {row[0]: int(row[2]) for row in listed if row[1] == "blob"}
        if any(size > MAX_SEGMENT for size in blobs.values()) or sum(blobs.values()) > MAX_INCOMING:
            raise InvalidInput(
                f"{ref} is over the limit of {MAX_SEGMENT >> 20} MB a segment or {MAX_INCOMING >> 30} GB a sync"
            )
        output = run_git(self._folder, "cat-file", "--batch", feed="".join(f"{name}\n" for name in blobs).encode())
        events, start = [], 0
        for name, size in blobs.items():
            start = output.index(b"\n", start) + 1
            events += wire.read_lines(
                enumerate(output[start : start + size].split(b"\n"), 1), f"{ref}, segment {name[:10]}", self._validate
            )
            start += size + 1
        return events

    def _sound(
        self, incoming: dict[str, list[wire.Checked]], problems: dict[str, str]
    ) -> dict[str, list[wire.Checked]]:
        """Without the refs whose events do not fit the rest. Dropping one can leave another without its past."""
        while faults := wire.faults_between(self._log, [pair for events in incoming.values() for pair in events]):
            for ref, events in incoming.items():
                if fault := next((faults[event.hash] for event, _ in events if event.hash in faults), None):
                    problems[ref] = f"{ref}: {fault}. Nothing new was taken from it"
            incoming = {ref: events for ref, events in incoming.items() if ref not in problems}
        return incoming

    def _push(
        self, tips: dict[str, str], sound: dict[str, str], incoming: dict[str, list[wire.Checked]], unsent: list[Stored]
    ) -> tuple[dict[str, str], int]:
        burying = any(FORGOTTEN in stored.body and unseal(stored).type == FORGOTTEN for stored in unsent)
        moved = {}
        for ref, commit in sound.items():
            if burying or self._holds_forgotten(incoming.get(ref, [])):
                events = self._read(ref, commit, None)
                if self._holds_forgotten(events):
                    moved[ref] = self._commit((s for _, s in sorted(events, key=lambda pair: pair[0].order)), None)
        rewritten = len(moved)
        own = PREFIX + self._log.chain()[0]
        if own in tips and own not in sound:  # this clone can mend its own ref
            moved[own] = self._commit(self._log.stored(), None)
        elif unsent:
            moved[own] = self._commit(unsent, moved.get(own) or tips.get(own))
        if moved:
            leases = [f"--force-with-lease={ref}:{tips.get(ref, '')}" for ref in moved]
            specs = [f"{commit}:{ref}" for ref, commit in moved.items()]
            atomic = ["--atomic"] if len(moved) > 1 else []
            # The repository's pre-push hook and push settings are about its code, and none is being pushed.
            options = ("--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
            run_git(self._folder, "push", *options, *atomic, *leases, self.remote, *specs)
            updates = "".join(f"update {ref} {commit}\n" for ref, commit in moved.items())
            run_git(self._folder, "update-ref", "--stdin", feed=updates.encode())
        return moved, rewritten

    def _holds_forgotten(self, events: Sequence[wire.Checked]) -> bool:
        return any(stored.payload and self._log.is_forgotten(event.subject) for event, stored in events)

    def _commit(self, events: Iterable[Stored], parent: str | None) -> str:
        entries = ""
        for number, segment in enumerate(self._segments(events)):
            blob = git_text(self._folder, "hash-object", "-w", "--stdin", feed=segment)
            entries += f"100644 blob {blob}\t{number:06d}.jsonl\n"
        tree = git_text(self._folder, "mktree", feed=entries.encode())
        parents = ["-p", parent] if parent else []
        return git_text(self._folder, "commit-tree", "--no-gpg-sign", *parents, "-m", "Passdown events", tree)

    def _segments(self, events: Iterable[Stored]) -> Iterator[bytes]:
        segment = bytearray()
        for stored in events:
            erased = stored.payload and self._log.is_forgotten(json.loads(stored.body)["subject"])
            segment += wire.to_line(stored._replace(payload=None) if erased else stored).encode()
            if len(segment) >= _SEGMENT:
                yield bytes(segment)
                segment.clear()
        if segment:
            yield bytes(segment)
