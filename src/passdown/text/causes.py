"""Names the cause of a failure from the lines that `errors` reads, so that failures can be counted by kind. Pure."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

from passdown.base.strings import clip
from passdown.text.errors import is_error, plain_lines

UNCOMPILED = "does not compile"
_COMPILER = (
    r"\[(?:build|setup) failed\]|\(typecheck\)$|^\* typecheck: |could not compile|error (?:TS|CS)\d{4}|"
    r"^error\[E\d{4}\]|^(?:E +)?(?:Syntax|Indentation)Error: |\.(?:c|cc|cpp|h|java|swift):\d+(?::\d+)?: error: |"
    r"\.go:\d+:\d+: (?:undefined|expected|missing|syntax|cannot use|not enough|too many|assignment mismatch|"
    r"no required|unknown field|.{0,200}(?:and not used|redeclared| undefined \())(?!.*\([a-z0-9]+\)$)"
)
# Other names for it, in summaries that have outlived their transcripts.
_UNCOMPILED_NAMES = r"typecheck|undefined name|unused import or variable|(?:TS|CS|E0)\d{3,5}|SyntaxError"
# Patterns whose `name` is a tool's own for what was wrong: a linter's rule, a test, or a failed import.
_NAMED = (
    r"^(?P<place>\S.{0,200}?:\d+)(?::\d+)?: (?P<said>.{5,600}) \((?P<name>[a-z][a-z0-9_]{2,24})\)$",
    r"^\* (?P<name>[a-z][a-z0-9_]{2,24}): \d+$",
    r":\d+:\d+: (?P<name>[A-Z]{1,4}\d{3,4}) (?P<said>.+)",
    r"^(?P<name>[A-Z]{1,4}\d{3,4}) (?:\[\*\] )?(?P<said>.+)",
    r": error: (?P<said>.{5,300})  \[(?P<name>[a-z-]+)\]$",
    r"^ +\d+:\d+ +error +(?P<said>.{5,200}?)  +(?P<name>[@\w/-]+)$",
    r"^(?:E +)?(?P<name>ModuleNotFoundError|ImportError): (?P<said>.+)",
    r"(?:--- FAIL: |^FAILED \S+::)(?P<name>[Tt]est\w*)",
)
_ABSENT = r"command not found: ([\w.+-]{1,40})$|(?:^|: )([\w.+-]{1,40}): command not found$|sh: \d+: (\S+): not found$"
# Slips that happen in every project, and that any model knows how to mend.
_SLIPS = {
    "no matches found": "unquoted glob",
    "conflict (": "merge conflict",
    "[rejected]": "push rejected",
    "(http 404)": "HTTP 404",
    "ambiguous argument": "unknown revision or path",
}
# In summaries that have outlived their transcripts. They do not say which file, option or program.
_VAGUE_NAMES = ("missing file", "unknown option", "program not installed")
# These happen to unrelated commands for unrelated reasons.
SYMPTOMS = {
    "permission denied": "permission denied",
    "address already in use": "port in use",
    "connection refused": "connection refused",
    "timed out": "timeout",
}
_PHRASES = _SLIPS | SYMPTOMS
# Lines that say only that something failed, or that belong to something else.
_NO_REASON = (
    r"(?i)^\W*(?:exit (?:code|status)|fail\b|error task failed|make(?:\[\d+\])?: \*\*\*|traceback|npm err|ok\s|"
    r"pass\b|run\s|elifecycle|(?:error:? )?(?:command|process|recipe|script)\b.*\b(?:exit|code)|"
    r"(?:\w+ ){0,2}(?:failed|errors?)\W*$)|^\W*\$ |\b\d+ (?:failed|failing|errors?)\b"
)
Sort = Literal["slip", "import", "rule", "test", "program", "other"]


@lru_cache(1024)
def sort_of(cause: str) -> Sort:
    if cause in (UNCOMPILED, *_SLIPS.values(), *_VAGUE_NAMES):
        return "slip"
    if cause in ("ModuleNotFoundError", "ImportError"):
        return "import"
    if cause.endswith("` is not installed"):
        return "program"
    if cause in _PHRASES.values() or not re.fullmatch(r"[@\w/-]+", cause):
        return "other"
    return "test" if re.match(r"Test|test[_A-Z]", cause) else "other" if cause.endswith("Error") else "rule"


def distinct(found: Mapping[str, str]) -> dict[str, str]:
    """One failure has one cause, whatever else it prints. Only a linter's rules are broken side by side."""
    if said := [said for name, said in found.items() if name == UNCOMPILED or re.fullmatch(_UNCOMPILED_NAMES, name)]:
        return {UNCOMPILED: said[0]}
    for sort in ("import", "rule", "test", "program"):
        if names := [name for name in found if sort_of(name) == sort]:
            return {name: found[name] for name in (names[:8] if sort == "rule" else [min(names)])}
    return dict(list(found.items())[:1])


def causes(output: str) -> dict[str, str]:
    """The cause, with the words that show it. An error that has no name goes by its own line, in quotes."""
    lines, found, places = plain_lines(output), dict[str, str](), set[str]()
    for line in lines:
        if re.search(_COMPILER, line):
            return {UNCOMPILED: clip(line, 110)}
        if match := next(filter(None, (re.search(pattern, line) for pattern in _NAMED)), None):
            parts = match.groupdict()
            # Two rules that object to one line are one fault, and a tally at the end repeats what came before.
            if parts.get("place") not in places and not (places and line.startswith("* ")):
                found.setdefault(match["name"], clip(parts.get("said", ""), 110))
            places.update(filter(None, [parts.get("place")]))
        elif absent := re.search(_ABSENT, line):
            found.setdefault(f"`{absent[1] or absent[2] or absent[3]}` is not installed", "")
        elif phrase := next((cause for words, cause in _PHRASES.items() if words in line.lower()), None):
            found.setdefault(phrase, clip(line, 110))
    return distinct(found) or _unnamed(lines)


def _unnamed(lines: list[str]) -> dict[str, str]:
    """Folders, hashes and numbers are left out of the name: they differ between two runs of one error."""
    telling = [line for line in lines if not re.search(_NO_REASON, line) and len(line.split()) > 1]
    errors = [line for line in telling if is_error(line, loosely=True)]
    if any(line.startswith("Traceback") for line in lines):  # its reason comes last, after source code
        errors = errors[-1:]
    if not (reasons := errors or (telling if len(telling) == 1 and len(lines) <= 3 else [])):
        return {}
    general = re.sub(r"(?<![\w.:/])/(?:[\w.@-]+/)+|\b(?=[a-f-]*\d)[\da-f-]{7,}\b|\b\d[\d.:]*", "…", reasons[0])
    return {f'"{clip(general, 110)}"': clip(reasons[0], 110)}
