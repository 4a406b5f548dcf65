"""Which files are instruction files."""

import os
import re
from collections.abc import Sequence

from passdown.base.files import is_within
from passdown.base.project import Project

MAX_FILES = 200  # in one folder of rules
_NAMED = (  # compiled at first use, which most hooks never come to
    r"(?i)(?P<folder>(?:.*?/)??)(?:"
    r"(?:\.claude/)?claude\.md|agents\.md|gemini\.md|qwen\.md|\.(?:cursor|cline|windsurf)rules"
    r"|(?:\.\w+/rules|\.clinerules|\.ruler(?!/(?:skills|agents|commands)/))/.+\.mdc?|(?:\.github/)?copilot-instructions\.md"
    r"|(?:\.github/instructions/(?:.+/)?)?[^/]+\.instructions\.md|[^/]+\.mdc"
    r"|(?:\.\w+/)?(?:claude|gemini|qwen|agents)\.(?:local|override)\.md)"
)
_OF_OTHERS = ("node_modules", "vendor", "third_party", "site-packages")
_PERSONAL = (".local.md", ".local.mdc", ".override.md")


def folder_of(path: str) -> str | None:
    """The folder that an instruction file speaks for: empty, or ending in a slash. None for any other file."""
    found = re.fullmatch(_NAMED, path.replace(os.sep, "/"))
    return found["folder"] if found else None


def is_personal(project: Project, path: str) -> bool:
    """One user's own, by its name or by lying in their home outside the project. So is a link to one."""
    real, home = os.path.realpath(path), os.path.realpath(os.path.expanduser("~"))
    in_project = is_within(project.root, real) and not is_within(project.root, home)
    named = any(name.lower().endswith(_PERSONAL) for name in (path, real))
    return named or (is_within(home, real) and not in_project)


def under(root: str, folder: str, ending: str | tuple[str, ...]) -> list[str]:
    """The files in a folder of rules, at any depth."""
    found = []
    for place, folders, names in os.walk(os.path.join(root, *folder.split("/"))):
        folders.sort()
        found += [os.path.join(place, name) for name in sorted(names) if name.endswith(ending)]
        if len(found) >= MAX_FILES:
            break
    return found[:MAX_FILES]


def of_team(project: Project, within: str = ".", seconds: float = 600) -> list[str]:
    """Those in the work tree that git does not ignore and that are no one's own; the root's first."""
    names = {name: folder for name in _listed(project, within, seconds) if (folder := folder_of(name)) is not None}
    ordered = sorted((name for name in names if _is_in_place(name, names[name])), key=lambda name: (names[name], name))
    paths = (os.path.join(project.root, *name.split("/")) for name in ordered)
    return [
        path
        for path in paths
        if os.path.isfile(path) and is_within(project.root, os.path.realpath(path)) and not is_personal(project, path)
    ]


def _is_in_place(name: str, folder: str) -> bool:
    """Not a page such as `docs/gemini.md`, a collection of samples, or part of a skill or a dependency."""
    if any(part.startswith(".") or part in _OF_OTHERS for part in folder.split("/") if part != ".github"):
        return False
    rest = name[len(folder) :]
    return rest.startswith(".") or (rest.count(".") == 1 and rest.endswith(".md") and rest[:-3].isupper()) or not folder


def _listed(project: Project, within: str, seconds: float) -> Sequence[str]:
    from passdown.base.git import GitError, run_git

    try:
        listing = run_git(
            project.root, "--literal-pathspecs", "ls-files", "-coz", "--exclude-standard", "--", within, timeout=seconds
        )
    except GitError:  # with no git to say what is the project's, only the root's own
        return [project.relative(path) for path in at_root(project.root)]
    return [name for name in os.fsdecode(listing).split("\0") if name.lower().endswith((".md", ".mdc", "rules"))]


def at_root(root: str) -> list[str]:
    """Those that speak for the whole project or for globs, whoever's they are."""
    names = sorted(os.listdir(root))
    paths = [os.path.join(root, name) for name in names]
    for hidden in (name for name in names if name.startswith(".") and name != ".git"):
        paths += [os.path.join(root, hidden, name) for name in ("CLAUDE.md", "copilot-instructions.md")]
        folders = [hidden] if hidden in (".clinerules", ".ruler") else [f"{hidden}/rules", f"{hidden}/instructions"]
        paths += [path for folder in folders for path in under(root, folder, (".md", ".mdc"))]
    return [path for path in paths if folder_of(os.path.relpath(path, root)) == "" and os.path.isfile(path)]
