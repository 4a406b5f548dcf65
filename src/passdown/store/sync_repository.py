"""The bare repository through which events travel. Being apart, they stay out of `git log --all`, and can be pruned."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from passdown.base.errors import InvalidInput, StoreError
from passdown.base.files import read_text, write_file
from passdown.base.git import GitError, git_answer, git_text, run_git
from passdown.store.sqlite import exclusively

PREFIX = "refs/passdown/"
BRANCHES = "refs/heads/passdown-memory/"  # for hosts that take no other refs
REMOTE = "passdown"
# What the clone's own config says of reaching a host, and of who commits. The user's config applies by itself.
_CARRIED = r"(?:credential|http|ssh|protocol|user|gpg)\..*|core\.(?:sshcommand|askpass|gitproxy)|remote\..*\.url"
_NOBODY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Passdown"), ("EMAIL", "passdown@localhost"))
}
_LOOSE = 8  # objects in one of git's 256 folders


class SyncRepository:
    """`address` is where the remote is pushed to, which is also where it is read. `own`: it is this project's."""

    def __init__(self, root: str, common: str, remote: str, *, unattended: bool, own: bool = True) -> None:
        if remote.startswith("-"):
            raise InvalidInput(f"{remote!r} is not a git remote")
        self._root, self._path, self._unattended = root, os.path.join(common, "passdown-sync.git"), unattended
        self._own = own
        fields = os.fsdecode(run_git(root, "config", "--list", "--show-scope", "-z")).split("\0")
        listed = [(scope, *entry.partition("\n")[::2]) for scope, entry in zip(fields[::2], fields[1::2], strict=False)]
        self._config = {key: value for _, key, value in listed}
        url = git_answer(root, "remote", "get-url", "--push", remote) or remote
        self.address = re.sub(r"(?<=://)[^/]*@", "", url)
        local = [(key, value) for scope, key, value in listed if scope in ("local", "worktree")]
        self._carried = [
            *((key, value) for key, value in local if re.fullmatch(_CARRIED, key) and key != f"remote.{REMOTE}.url"),
            *((f"remote.{REMOTE}.{name}", url) for name in ("url", "pushurl")),
            ("core.logAllRefUpdates", "false"),
            ("push.pushOption", ""),  # an empty one clears the user's
            *(
                (f"remote.{REMOTE}.{name}", value)
                for name in ("uploadpack", "receivepack", "proxy")
                if (value := self._config.get(f"remote.{remote}.{name}"))
            ),
        ]

    def _variables(self, *, inside: bool) -> dict[str, str]:
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)  # not arguments: an address may hold a password
        carried = [entry for entry in self._carried if inside or entry[0].startswith(f"remote.{REMOTE}.")]
        variables = {"GIT_CONFIG_COUNT": str(first + len(carried))} | ({"GIT_DIR": self._path} if inside else {})
        for number, (key, value) in enumerate(carried, first):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        ssh = os.environ.get("GIT_SSH_COMMAND") or self._config.get(
            "core.sshcommand", "" if "GIT_SSH" in os.environ else "ssh"
        )
        if self._unattended and re.match(r"(?:\S*/)?ssh(?: |$)", ssh):
            variables["GIT_SSH_COMMAND"] = f"{ssh} -o BatchMode=yes"
        return variables

    def run(self, *arguments: str, feed: bytes = b"", variables: Mapping[str, str] = {}) -> bytes:
        given = {**self._variables(inside=True), **variables}
        return run_git(self._root, *arguments, feed=feed, unattended=self._unattended, variables=given)

    def text(self, *arguments: str, feed: bytes = b"", variables: Mapping[str, str] = {}) -> str:
        return self.run(*arguments, feed=feed, variables=variables).decode(errors="replace").strip()

    def _listed(self, timeout: float, *patterns: str) -> str:
        asked, variables = ("ls-remote", REMOTE, *patterns), self._variables(inside=False)
        listed = run_git(self._root, *asked, timeout=timeout, unattended=self._unattended, variables=variables)
        return listed.decode(errors="replace")

    def tips(self, timeout: float = 600) -> dict[str, str]:
        listed = self._listed(timeout, PREFIX + "*", BRANCHES + "*")
        pattern = rf"(?m)^([0-9a-f]+)\t((?:{PREFIX}|{BRANCHES})[0-9a-f]+)$"
        return {ref: commit for commit, ref in re.findall(pattern, listed)}

    def heads(self, timeout: float) -> dict[str, str]:
        """The commits of the remote's branches, by name, and of its HEAD."""
        rows = (line.partition("\t") for line in self._listed(timeout, "HEAD", "refs/heads/*").splitlines())
        return {ref.removeprefix("refs/heads/"): commit for commit, _, ref in rows}

    def commit(self, tree: str, parent: str | None, *, on_branch: bool) -> str:
        """A branch's commits are the user's, signed if theirs are, since the host's push rules apply to them."""
        parents = ["-p", parent] if parent else []
        if not on_branch:
            return self.text("commit-tree", "--no-gpg-sign", *parents, "-m", "Passdown events", tree, variables=_NOBODY)
        signed = self._config.get("commit.gpgsign", "").lower() in ("true", "yes", "on", "1") and not self._unattended
        who = {} if "user.email" in self._config and "user.name" in self._config else _NOBODY
        options = ["-S" if signed else "--no-gpg-sign", *parents, "-m", "chore: Passdown events [skip ci]"]
        return self.text("commit-tree", *options, tree, variables=who)

    @contextmanager
    def held(self) -> Iterator[str]:
        """For one sync at a time. Yields a name that changes whenever the repository has had to be made anew."""
        with exclusively(f"{self._path}.lock", 600) as held:
            if not held:
                raise StoreError("another sync of this clone has been running for ten minutes")
            if not os.path.exists(name := os.path.join(self._path, "passdown-name")):
                self._make()
                write_file(name, os.urandom(8).hex())
            yield read_text(name)

    def _make(self) -> None:
        shutil.rmtree(self._path, ignore_errors=True)  # one that a kill left half made
        kind = self._config.get("extensions.objectformat", "sha1")
        run_git(self._root, "init", "--quiet", "--bare", "--template=", f"--object-format={kind}", self._path)
        # Version 1.0 kept its refs in the clone.
        if self._own and (refs := git_text(self._root, "for-each-ref", "--format=delete %(refname)", PREFIX)):
            run_git(self._root, "update-ref", "--stdin", feed=f"{refs}\n".encode())

    def tidy(self, tips: Mapping[str, str], *, erase: bool) -> None:
        """With `erase`, whatever the refs no longer reach is removed at once."""
        loose = os.path.join(self._path, "objects", "17")
        if erase or (os.path.isdir(loose) and len(os.listdir(loose)) > _LOOSE):
            with suppress(GitError):
                gone = set(self.text("for-each-ref", "--format=%(refname)").split()) - tips.keys()
                self.run("update-ref", "--stdin", feed="".join(f"delete {ref}\n" for ref in gone).encode())
                self.run("gc", "--quiet", "--prune=now")
