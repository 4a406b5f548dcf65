"""The commits that a repository's branches, work trees and main line stand on."""

import os
from contextlib import suppress
from typing import NamedTuple

from passdown.base.project import Project
from passdown.base.refs import MAIN_LINES
from passdown.code import git_log


class Tips(NamedTuple):
    """`branches` and `main_line` hold commits. `shallow` are those whose parents a shallow clone lacks, and as
    `OLD:NEW`
    those that `git replace` has put others for: either changes what the same tips reach."""

    branches: dict[str, str]
    main_line: list[str]
    detached: list[str]
    shallow: list[str]

    @property
    def commits(self) -> list[str]:
        return sorted({*self.branches.values(), *self.main_line, *self.detached})


def tips(project: Project) -> Tips:
    root, shape = project.root, "--format=%(objectname) %(refname) %(symref)"
    listed = [
        line.split(" ")
        for line in git_log.lines(root, "for-each-ref", shape, "refs/heads", "refs/remotes/*/HEAD", "refs/replace")
    ]
    branches = {ref[11:]: id for id, ref, _ in listed if ref.startswith("refs/heads/")}
    names = [target.split("/", 3)[-1] for _, _, target in listed if target] or MAIN_LINES
    local = [branches[name] for name in names if name in branches][:1]
    main_line = [*local, *(id for id, ref, _ in listed if ref.startswith("refs/remotes/"))]
    trees = "\n".join(git_log.lines(root, "worktree", "list", "--porcelain")).split("\n\n")
    detached = [tree.split("\nHEAD ")[1].split()[0] for tree in trees if "\ndetached" in tree]
    shallow, replaced = [], [f"{ref[13:]}:{id}" for id, ref, _ in listed if ref.startswith("refs/replace/")]
    with suppress(OSError), open(os.path.join(project.common or "", "shallow")) as file:
        shallow = sorted(file.read().split())
    return Tips(branches, main_line, sorted(detached), [*shallow, *replaced])
