"""Exchange between clones through git.

Each replica has a ref of its own. Each commit on it holds only the events that it adds, as JSON lines, so a
sync costs what is new. Only `forget` rewrites a ref.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import accumulate, groupby
from typing import NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.git import GitError
from passdown.base.values import encode, key_of
from passdown.store import wire
from passdown.store.arrivals import Arrivals
from passdown.store.event import FORGOTTEN, Event, Stored, unseal
from passdown.store.log import MAX_EVENT, Log
from passdown.store.sync_repository import BRANCHES, PREFIX, REMOTE, SyncRepository

MAX_SEGMENT = 8 * MAX_EVENT  # the largest event, escaped
MAX_INCOMING = 2 << 30  # bytes from one ref in one sync
_SEGMENT = 4 << 20
_ATTEMPTS = 5
# The user's pre-push hook and push settings are about code, and none is being pushed.
_PUSH = ("--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--no-signed")
_NO_WAY = (
    ". If this host takes neither refs nor branches, sync through another remote. Where the disk will be thrown away, "
    "as a cloud agent's is, commit what `passdown export` prints, for a teammate to import"
)
_REFUSED = r"\[remote rejected\]|stale info"  # the second is how a hidden ref shows


class Synced(NamedTuple):
    remote: str
    received: int
    sent: int
    rewritten: int
    problems: list[str]


class _Progress(NamedTuple):
    """What the last sync with a remote left: the refs read, and how much of the log was sent, and under what."""

    tips: dict[str, str] = {}
    position: int = 0
    prefix: str = PREFIX
    repository: str = ""


class Exchange:
    def __init__(self, log: Log, repository: SyncRepository, remote: str, validate: Callable[[Event], None]) -> None:
        self._log, self._git, self.remote, self._validate = log, repository, remote, validate
        self.address, self.tips = repository.address, repository.tips
        self._name, self._old_name = (f"{name}:{key_of(self.address)}" for name in ("exchange", "sync"))

    @property
    def known(self) -> bool:
        """Whether this clone has sent to the remote before."""
        return bool(self._log.get(self._name) or self._log.get(self._old_name))

    def sync(self, *, send: bool = True) -> Synced:
        with self._git.held() as repository:
            done = _Progress(**json.loads(self._log.get(self._name) or "{}"))
            return self._sync(done if done.repository == repository else _Progress(repository=repository), send=send)

    def _sync(self, done: _Progress, *, send: bool) -> Synced:
        received, refusal, before, refs_refused = 0, None, None, False
        for _ in range(_ATTEMPTS):
            tips = self.tips()
            takes_refs = any(ref.startswith(PREFIX) for ref in tips)
            if refusal and tips == before:  # not a race with another clone: the remote said no
                if tips or refs_refused or not re.search(_REFUSED, str(refusal)):
                    break
                refs_refused = True
            prefix = BRANCHES if not takes_refs and (tips or refs_refused) else PREFIX
            if (lost := self._fetch(tips, done.tips)) or prefix != done.prefix:
                done = _Progress(prefix=prefix, repository=done.repository)
            with closing(Arrivals()) as incoming:
                problems = self._read_new(tips, done.tips, incoming)
                with self._log.write():
                    while faults := incoming.faults(self._log):  # dropping a ref can leave another without its past
                        for ref, fault in faults.items():
                            problems[ref] = f"{ref}: {fault}. Nothing new was taken from it"
                            incoming.drop(ref)
                    received += incoming.enter(self._log)
                    held = incoming.hashes(prefix)
                    unsent = [stored for stored in self._log.stored(done.position) if stored.hash not in held]
                    position = self._log.last_seq()
                erase, unerased = lost or bool(incoming.buried()), incoming.with_text(self._log.forgotten())
            if not send:
                self._git.tidy(tips, erase=erase)
                return Synced(self.address, received, 0, 0, list(problems.values()))
            sound = {ref: commit for ref, commit in tips.items() if ref not in problems}
            try:
                moved, rewritten = self._push(prefix, tips, sound, unerased, unsent)
            except GitError as error:
                refusal, before = error, tips
                continue
            if moved and not tips and prefix == PREFIX and not self.tips():  # taken, but shown to nobody
                with suppress(GitError):
                    self._git.run("push", *_PUSH, REMOTE, *(f":{ref}" for ref in moved))
                refs_refused = True
                continue
            read = {ref: commit for ref, commit in done.tips.items() if ref in problems} | sound | moved
            with self._log.db.transaction():
                self._log.set(self._name, encode(done._replace(tips=read, position=position)._asdict()))
                self._log.unset(self._old_name)
            self._git.tidy(tips | moved, erase=erase or bool(rewritten))
            if refs_refused:
                self._log.warn(f"this host takes no refs of Passdown's own, so it uses branches named {BRANCHES[11:]}*")
            return Synced(self.address, received, len(unsent), rewritten, list(problems.values()))
        advice = _NO_WAY * refs_refused
        kept = "nothing was sent, and nothing is lost while this clone lasts"
        raise GitError(f"{refusal}. {received} events were received; {kept}{advice}")

    def _follows(self, old: str, new: str) -> bool:
        try:
            self._git.run("merge-base", "--is-ancestor", old, new)
        except GitError:
            return False
        return True

    def _fetch(self, tips: dict[str, str], read: dict[str, str]) -> bool:
        """Returns whether the remote may have lost events, so that all must be compared again."""
        changed = [ref for ref, commit in tips.items() if read.get(ref) != commit]
        if changed:
            specs = "".join(f"+{ref}:{ref}\n" for ref in changed).encode()
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
            self._git.run("fetch", *options, "--stdin", REMOTE, feed=specs)
        return bool(read.keys() - tips.keys()) or any(
            ref in read and not self._follows(read[ref], tips[ref]) for ref in changed
        )

    def _read_new(self, tips: dict[str, str], read: dict[str, str], incoming: Arrivals) -> dict[str, str]:
        """Returns what is wrong with each ref that was left out."""
        problems = {}
        for ref, commit in tips.items():
            if read.get(ref) != commit:
                try:
                    incoming.add(ref, self._read(ref, commit, read.get(ref)))
                except (InvalidInput, GitError) as error:
                    problems[ref] = f"{error}. Nothing new was taken from {ref}"
        return problems

    def _read(self, ref: str, commit: str, since: str | None) -> Iterator[wire.Checked]:
        span = [commit, f"^{since}"] if since else [commit]
        objects = self._git.run("rev-list", "--objects", "--no-object-names", *span)
        listed = [line.split() for line in self._git.text("cat-file", "--batch-check", feed=objects).splitlines()]
        blobs = {row[0]: int(row[2]) for row in listed if row[1] == "blob"}
        if any(size > MAX_SEGMENT for size in blobs.values()) or sum(blobs.values()) > MAX_INCOMING:
            raise InvalidInput(
                f"{ref} is over the limit of {MAX_SEGMENT >> 20} MB a segment or {MAX_INCOMING >> 30} GB a sync"
            )
        totals = zip(blobs, accumulate(blobs.values()), strict=True)
        for _, group in groupby(totals, lambda each: each[1] // _SEGMENT):  # a few megabytes at a time
            names, start = [name for name, _ in group], 0
            output = self._git.run("cat-file", "--batch", feed="".join(f"{name}\n" for name in names).encode())
            for name in names:
                start = output.index(b"\n", start) + 1
                lines = enumerate(output[start : start + blobs[name]].split(b"\n"), 1)
                yield from wire.read_lines(lines, f"{ref}, segment {name[:10]}", self._validate)
                start += blobs[name] + 1

    def _push(
        self,
        prefix: str,
        tips: dict[str, str],
        sound: dict[str, str],
        unerased: set[str],
        unsent: list[Stored],
    ) -> tuple[dict[str, str], int]:
        burying = any(FORGOTTEN in stored.body and unseal(stored).type == FORGOTTEN for stored in unsent)
        moved = {}
        for ref, commit in sound.items():
            if burying or ref in unerased:
                events = list(self._read(ref, commit, None))
                if self._holds_forgotten(events):
                    moved[ref] = self._commit(ref, (s for _, s in sorted(events, key=lambda pair: pair[0].order)), None)
        rewritten = len(moved)
        own = prefix + self._log.chain()[0]
        if own in tips and own not in sound:  # this clone can mend its own ref
            moved[own] = self._commit(own, self._log.stored(), None)
        elif unsent:
            moved[own] = self._commit(own, unsent, moved.get(own) or tips.get(own))
        if moved:
            leases = [f"--force-with-lease={ref}:{tips.get(ref, '')}" for ref in moved]
            specs = [f"{commit}:{ref}" for ref, commit in moved.items()]
            atomic = ["--atomic"] if len(moved) > 1 else []
            self._git.run("push", *_PUSH, *atomic, *leases, REMOTE, *specs)
            updates = "".join(f"update {ref} {commit}\n" for ref, commit in moved.items())
            self._git.run("update-ref", "--stdin", feed=updates.encode())
        return moved, rewritten

    def _holds_forgotten(self, events: Sequence[wire.Checked]) -> bool:
        return any(stored.payload and self._log.is_forgotten(event.subject) for event, stored in events)

    def _commit(self, ref: str, events: Iterable[Stored], parent: str | None) -> str:
        entries = ""
        for number, segment in enumerate(self._segments(events)):
            blob = self._git.text("hash-object", "-w", "--stdin", feed=segment)
            entries += f"100644 blob {blob}\t{number:06d}.jsonl\n"
        tree = self._git.text("mktree", feed=entries.encode())
        return self._git.commit(tree, parent, on_branch=ref.startswith(BRANCHES))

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
