"""Reading a failed command: which part of it failed, and for what cause. Pure."""

import re

from passdown.activity import shell
from passdown.base.text import clip

# A failure of these is an answer, not trouble.
_QUESTIONS = frozenset(
    {"grep", "rg", "diff", "test", "[", "which", "ls", "cat", "head", "tail", "find", "wc", "for", "if", "done", "fi"}
)
# Patterns whose `rule` is a tool's own name for what was wrong.
_RULES = (
    r"^\S.{0,200}?:\d+(?::\d+)?: (?P<said>.{5,600}) \((?P<rule>[a-z][a-z0-9]{2,24})\)$",
    r":\d+:\d+: (?P<rule>[A-Z]{1,4}\d{3,4}) (?P<said>.+)",
    r"^(?P<rule>[A-Z]{1,4}\d{3,4}) (?:\[\*\] )?(?P<said>.+)",
    r"error (?P<rule>(?:TS|CS)\d{4,5}): (?P<said>.+)",
    r"^error\[(?P<rule>E\d{4})\]: (?P<said>.+)",
    r": error: (?P<said>.{5,300})  \[(?P<rule>[a-z-]+)\]$",
    r"^ +\d+:\d+ +error +(?P<said>.{5,200}?)  +(?P<rule>[@\w/-]+)$",
    r"^(?:E +)?(?P<rule>(?!Assertion)[A-Z]\w+Error): (?P<said>.+)",
    r"(?:--- FAIL: |^FAILED \S+::)(?P<rule>\w+)(?P<said>)",
)
_PHRASES = {
    "command not found": "program not installed",
    "no matches found": "unquoted glob",
    "permission denied": "permission denied",
    "conflict (": "merge conflict",
    "[rejected]": "push rejected",
    "undefined: ": "undefined name",
    "and not used": "unused import or variable",
    "[build failed]": "does not compile",
    "could not compile": "does not compile",
    "(http 404)": "HTTP 404",
    "address already in use": "port in use",
    "connection refused": "connection refused",
    "timed out": "timeout",
    "no such file": "missing file",
    "unknown flag": "unknown option",
    "unrecognized argument": "unknown option",
    "illegal option": "unknown option",
    "ambiguous argument": "unknown revision or path",
}
# What to do about causes that need no knowledge of the project.
REMEDIES = {
    "errcheck": "handle every returned error",
    "wrapcheck": "wrap errors that come from other packages",
    "dupl": "extract a helper instead of copying a block",
    "goconst": "make a repeated string a constant",
    "typecheck": "compile the tests too after changing a signature or import",
    "F401": "remove unused imports",
    "E501": "keep lines within the length limit",
    "undefined name": "update every use, tests included, when you rename or remove something",
    "unused import or variable": "remove imports and variables that an edit leaves unused",
    "does not compile": "compile the tests too after changing a signature or import",
    "ModuleNotFoundError": "use the project's own environment",
    "unquoted glob": "quote arguments that contain ? or *",
    "push rejected": "fetch and rebase before pushing",
    "merge conflict": "update the branch from its base before starting, not after",
    "port in use": "stop the earlier server first",
}


def culprit(command: str, output: str) -> str | None:
    """The signature of the part that failed. Task runners name the task that they were running."""
    found = shell.signatures(command)
    suspects = [name for name in found if shell.is_check(name)] or [name for name in found if name not in _QUESTIONS]
    for pattern in (r"(?mi)^\W{{0,2}}{}\b.*(?:error|fail)", r"(?m)^\W{{0,2}}{}\b") if len(suspects) > 1 else ():
        if named := [name for name in suspects if re.search(pattern.format(re.escape(name.split()[-1])), output)]:
            return named[-1]
    return suspects[-1] if suspects else None


def causes(output: str) -> dict[str, str]:
    """Each cause, with the line that shows it."""
    found: dict[str, str] = {}
    for raw in output.splitlines():
        line = re.sub(r"^\[[\w:-]+\] |\x1b\[[\d;]*m", "", raw[:800]).rstrip()
        if rule := next(filter(None, (re.search(pattern, line) for pattern in _RULES)), None):
            found.setdefault(rule["rule"], clip(rule["said"], 110))
        elif phrase := next((cause for words, cause in _PHRASES.items() if words in line.lower()), None):
            found.setdefault(phrase, clip(line.rpartition(".go:")[2].lstrip("0123456789: "), 110))
    return dict(list(found.items())[:8])


def gist(output: str) -> str:
    """The first line that looks like the reason."""
    lines = [line for line in output.splitlines() if line.strip() and not line.startswith("Exit code")]
    return clip(
        next((line for line in lines if re.search(r"(?i)error|fail|fatal", line)), lines[0] if lines else ""), 140
    )
