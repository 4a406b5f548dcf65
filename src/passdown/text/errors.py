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
_MOST = 3


def lines_in(output: str) -> list[str]:
    found = []
    if "--- FAIL" in output:  # Go prints what its passing tests say, too
        output = "\n".join(line for line in output.splitlines() if line.startswith((" ", "\t", "panic")))
    for raw in (output if len(output) < 8000 else f"{output[:4000]}\n{output[-4000:]}").splitlines():
        line = re.sub(r"\x1b\[[\d;]*m|^\[[\w:-]+\] |^E {2,}|</?\w+>|^Output: ", "", raw[:400]).strip()
        if re.search(_ERROR, line) and not re.search(f"{_SOURCE}|{_LOGGED}", line):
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
    lines = [re.sub(r"\x1b\[[\d;]*m|^\[[\w:-]+\] ", "", line[:400]).rstrip() for line in output.splitlines()]
    named = [
        (at, "".join(found.groups(""))) for at, line in enumerate(lines) if (found := re.match(_FAILING_TEST, line))
    ]
    names = list(dict.fromkeys(name.strip() for _, name in named))
    start = named[0][0] if named and "--- FAIL" in lines[named[0][0]] else 0  # Go prints the cause after the name
    telling = (line.strip() for line in (*lines[start:], *lines[:start]) if not re.search(_LOGGED, line))
    cause = next((line for line in telling if re.search(_CAUSE, line)), next(iter(lines_in(output)), ""))
    listed = ", ".join(names[:_MOST]) + f" and {len(names) - _MOST} more" * (len(names) > _MOST)
    return [said[:240] for said in (listed, re.sub(r"^E {2,}", "", cause)) if said]
