"""The lines of a command's output that say what went wrong, and the key by which one is known again. Pure."""

import re

_ERROR = (
    r"(?i)(?:^|\W)(?:\w*(?:error|exception)|fatal|panic|ERR!|(?-i:E[A-Z]{4,12}))\b(?:\[\w+\])?[: ]|"
    r"\b(?:cannot|can't|could not|couldn't|unable to|failed to|not found|no such|denied|refused|timed out|"
    r"already in use)\b"
)
# A finding of a compiler, a linter or an option parser explains itself,
# and a failed assertion has a new cause each time.
_PASSING = (
    r"^\S+\.\w+[:(]\d+|(?i:assert)|^(?:--- )?FAIL|^error(?:\[E\d+\]| TS\d+)|^\d+:\d+ |"
    r"(?i:(?:unknown|unrecognized|illegal|invalid) (?:flag|option|argument))"
)
_LOGGED = r"\b(?:WARN(?:ING)?|INFO|DEBUG|TRACE)\b|^(?i:warning|note|hint):"
_SOURCE = r"^(?:[+-]\s|\d+\s*[|→\t]|//|#|return |raise |if |throw |except |>\s{2,})|[{;]$"
_VAGUE = frozenset("error fatal exit code status task failed command with npm err make process exited to the".split())  # noqa: SIM905
_FAILING_TEST = (
    r"\s*(?:--- FAIL: (\S+)|(?:FAILED|ERROR) (\S+::\S+)|(?:FAIL|ERROR): (\w+) \(|test (\S+) \.\.\. FAILED|● (.+ › .+)|"
    r"(?:FAIL +\S+ > |✕ |× |not ok \d+ - )(.+)|rspec (\S+)|(\S+ > .+) FAILED$|Failed (\S+) \[)"
)
_CAUSE = (
    r"^E {2,}\S|^\S+\.\w+[:(]\d+[\d:,)]* +\S+ \S|^\w*(?:Error|Exception): |^error(?:\[\w+\])?: |^panic: |panicked at|"
    r"^Expected"
)
_FAILED = (
    r"(?m)^(?:\[[\w:-]+\] )?(?:--- FAIL|FAIL\b|FAILED\b|ERROR task failed|error(?:\[E\d+\])?: |npm (?:ERR!|error)|"
    r"panic: "
    r"|make(?:\[\d+\])?: \*\*\*|Traceback \(most recent|BUILD FAIL)|\b[1-9]\d* (?:failed|failing)\b|: error TS\d"
)

_FINDINGS = (
    r"(?m)^(?:\[[\w:-]+\] )?\S+\.\w+:\d+:(?:\d+:| error)|\b[1-9]\d* (?:errors?|issues?|problems?|failures?)\b|"
    r"^(?i:error|fatal|fail(?:ed|ure)?)\b|^\w+Error\b|^not ok\b|command not found|exit (?:code|status):? [1-9]"
)
# In the output of a command that is known to have failed, less is enough.
_HINT = r"(?i)error|fail|panic|exception|unable|invalid|missing|not set|unknown|unrecognized|illegal"
_MOST = 3


def plain_lines(output: str) -> list[str]:
    """Without colours, a task runner's prefix, or blank lines."""
    bare = (re.sub(r"^\[[\w:-]+\] ", "", re.sub(r"\x1b\[[\d;]*m", "", line[:800])) for line in output.splitlines())
    return [line.rstrip() for line in bare if line.strip()]


def is_error(line: str, *, loosely: bool = False) -> bool:
    return bool(re.search(_ERROR, line) or (loosely and re.search(_HINT, line)))


def shows_failure(output: str) -> bool:
    """Of a check whose exit status a pipe has hidden."""
    return re.search(_FAILED, f"{output[:4000]}\n{output[-4000:]}") is not None


def shows_findings(output: str) -> bool:
    """Or what a linter or a compiler prints only when it objects."""
    return shows_failure(output) or re.search(_FINDINGS, f"{output[:4000]}\n{output[-4000:]}") is not None


def lines_in(output: str) -> list[str]:
    found = []
    if "--- FAIL" in output:  # Go prints what its passing tests say, too
        output = "\n".join(line for line in output.splitlines() if line.startswith((" ", "\t", "panic")))
    for raw in plain_lines(output if len(output) < 8000 else f"{output[:4000]}\n{output[-4000:]}"):
        line = re.sub(r"^E {2,}|</?\w+>|^Output: ", "", raw[:400]).strip()
        if is_error(line) and not re.search(f"{_SOURCE}|{_LOGGED}", line):
            found.append(line[:240])
    return list(dict.fromkeys(found))[:_MOST]


def key_of(line: str) -> str | None:
    """The line without what differs from one time to the next. None if it could have any cause."""
    if re.search(_PASSING, line):
        return None
    steady = re.sub(
        r"(?:[A-Za-z]:)?[\w.~-]*(?:[/\\][\w.@~-]+)*[/\\]|\b(?:0x)?[0-9a-f]{7,}\b|\b\d[\d.:]*\w{0,2}\b", " ", line
    )
    said = re.findall(r"\w+", steady.lower())
    return " ".join(said)[:200] if len(set(said) - _VAGUE) >= 2 else None


def failing(output: str) -> list[str]:
    """Of a check that failed: the names of its failing tests on one line, then the first line that says why."""
    lines = [line[:400] for line in plain_lines(output)]
    named = [
        (at, "".join(found.groups(""))) for at, line in enumerate(lines) if (found := re.match(_FAILING_TEST, line))
    ]
    names = list(dict.fromkeys(name.strip() for _, name in named))
    start = named[0][0] if named and "--- FAIL" in lines[named[0][0]] else 0  # Go prints the cause after the name
    telling = (line.strip() for line in (*lines[start:], *lines[:start]) if not re.search(_LOGGED, line))
    cause = next((line for line in telling if re.search(_CAUSE, line)), next(iter(lines_in(output)), ""))
    listed = ", ".join(names[:_MOST]) + f" and {len(names) - _MOST} more" * (len(names) > _MOST)
    return [said[:240] for said in (listed, re.sub(r"^E {2,}", "", cause)) if said]
