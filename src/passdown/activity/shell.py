"""Reading shell commands: what a line really runs, and whether it is a test or a build. Pure."""

import re

_WRAPPERS = frozenset("sudo time timeout env command exec nice npx bunx uvx do then ! & call".split())  # noqa: SIM905
_WINDOWS_SHELLS = ("cmd", "powershell", "pwsh")
_WINDOWS_ENDINGS = (".exe", ".cmd", ".bat", ".ps1")
_RUNNERS = frozenset({"uv", "poetry", "pipenv", "pdm", "hatch", "bundle", "rye"})
_WITH_VERBS = frozenset(
    """git gh go cargo npm pnpm yarn bun deno mise make just task docker kubectl dotnet mvn gradle gradlew mvnw pip uv
    ruff swift mix rake rails terraform helm golangci-lint composer bazel zig flutter dart passdown""".split()  # noqa: SIM905
)
_CHECKERS = frozenset(
    """pytest unittest tox nox jest vitest mocha rspec phpunit ctest tsc mypy pyright ruff eslint golangci-lint flake8
    pylint rubocop xcodebuild playwright""".split()  # noqa: SIM905
)
_CHECK_WORD = (
    r"(?<![a-zA-Z])(?:py|unit|doc|e2e|smoke|type|es|run)?"
    r"(?:tests?|testing|lint(?:er|ing)?|checks?|build|vet|clippy|verify|compile|specs?|e2e|ci)(?![a-z])"
    r"|(?<=[a-z])(?:Tests?|Check|Build|Lint)(?![a-z])"
)
_NOT_CHECKERS = frozenset({"git", "gh", "test", "passdown", "kubectl", "pip"})
_INTERPRETERS = ("python", "node", "bash", "ruby")
_HERE_DOCUMENT = (
    r"""(?ms)(?<!<)<<-?[ \t]*\\?(['"]?)([A-Za-z_][\w-]{0,60}+)\1([^\n]{0,400}+)\n.*?(?:^[ \t]*\2(?=\)|\r?$)|\Z)"""
)
# A backslash is also Windows's separator, so it escapes only a quote, another, or a mark that stands alone.
_TOKEN = (
    r"""\\['"\\]|(?<= )\\[;|&]|\$'(?:\\.|[^'\\])*'?|'[^']*'?|"(?:\\.|[^"\\])*"?"""
    r"|(?P<end>(?<![^\s;])#[^\n]*|&&|\|\||[;|\n]|\Z)"
)
_WORD = r"""(?:'[^']*'|"[^"]*"|\S)+"""


def parts(command: str) -> list[str]:
    """The commands that a line chains, without here-documents and whatever their output is piped into."""
    line = re.sub(_HERE_DOCUMENT, r"\3", command[:50_000]) if "<<" in command else command
    line = line[:4000].replace("\\\n", " ")
    if not any(mark in line for mark in "&|;\n#"):  # most lines; it spares a hook compiling the pattern
        return [line.strip(" \t()")] if line.strip() else []
    found, start, piped = [], 0, False
    for token in re.finditer(_TOKEN, line):
        if token["end"] is not None:
            if not piped and (part := line[start : token.start()].strip(" \t\r()")):
                found.append(part)
            start, piped = token.end(), token[0] == "|"
    return found


def _program(word: str) -> str:
    """Its name, without its folder or the ending that Windows gives it."""
    name = word.strip("'\"").replace("\\", "/").rpartition("/")[2]
    return name[:-4].lower() if name.lower().endswith(_WINDOWS_ENDINGS) else name


def _words(part: str) -> list[str]:
    """From the program on. Quotes are heeded only where they could hide which word that is."""
    words = part.split()
    if words and ("'" in part or '"' in part) and not (words[0].isalnum() and words[0] not in _WRAPPERS):
        words = re.findall(_WORD, part)
    while words and (_program(words[0]) in _WRAPPERS or "=" in words[0] or words[0].rstrip("sm").isdigit()):
        words = words[1:]
    return [*words[:1], *" ".join(words[1:]).split()]


def _handed_on(words: list[str]) -> str:
    """The signature of the one command that `cmd /c` or `powershell -Command` is given."""
    for at, word in enumerate(words[:8]):
        if word.lower() in ("/c", "-c", "-command", "-file"):
            script = " ".join(words[at + 1 :])
            inner = parts(script[1:-1] if script[:1] in ("'", '"') and script[0] == script[-1] else script)
            return signature(inner[0]) if len(inner) == 1 and len(script) < 400 else ""
    return ""


def signature(part: str) -> str:
    """What one command runs, without its arguments: `mise run lint`, `go test`, `pytest`."""
    if not (words := _words(part)):
        return ""
    name, rest = _program(words[0]), words[1:]
    if name in _WINDOWS_SHELLS:
        return _handed_on(rest) or name
    if name == "py":  # Windows's launcher, which may be given a version
        name, rest = "python", rest[1:] if rest and rest[0].startswith("-3") else rest
    interpreter = name == "sh" or name.startswith(_INTERPRETERS)
    if (name in _RUNNERS and rest[:1] in (["run"], ["exec"])) or (interpreter and rest[:1] == ["-m"]):
        return signature(" ".join(word for word in rest[1:] if not word.startswith("-"))) or name
    if interpreter and rest and (rest[0] == "--test" or not rest[0].startswith(("-", "<"))):
        return f"{name} {rest[0]}"
    if name not in _WITH_VERBS:
        path = words[0].replace("\\", "/")
        return path if path.startswith("./") and name not in _CHECKERS else name
    verbs = [
        word
        for word in (rest[2:] if rest[:1] == ["-C"] else rest)
        if word[0].isalpha() and not any(mark in word for mark in "/\\=")
    ]
    return " ".join([name, *verbs[: 2 if verbs[:1] in (["run"], ["compose"], ["pr"], ["exec"]) else 1]])


def signatures(command: str) -> list[str]:
    return [found for found in map(signature, parts(command)) if found and found not in ("cd", "echo", "export")]


def is_check(found: str) -> bool:
    """Whether a signature is a test, a lint or a build."""
    name = found.split(" ")[0]
    if name in _CHECKERS or found in ("make", "make all"):
        return True
    named = " " in found or "/" in found
    return named and name not in _NOT_CHECKERS and found != "npm ci" and re.search(_CHECK_WORD, found) is not None


def is_tracked(command: str) -> bool:
    """Whether the trail keeps anything of a line: it runs a check, or commits or discards changes."""
    changing = ("git commit", "git checkout", "git restore", "git reset")
    return any(is_check(name) or name in changing for name in signatures(command))


def records(command: str) -> bool:
    """Whether the line has Passdown record something for the next agent."""
    ran = ((signature(part), part.split()) for part in parts(command))
    return any(
        name in ("passdown note", "passdown handoff") or (name == "passdown role" and "save" in words)
        for name, words in ran
    )


def check_in(command: str) -> str | None:
    """The checks that a line runs, as they would be typed again."""
    all_parts = [re.sub(r"\s*\d?>\s*\S+", "", part) for part in parts(command)]
    checks = [part for part in all_parts if is_check(signature(part))]
    return " && ".join(checks) or None


def outcome(command: str, failed: bool | None, output: str) -> bool | None:
    """Whether a check failed. A pipe or a later command hides its exit status, so then its output must tell."""
    if failed or (failed is not None and not any(mark in command for mark in "|;\n")):
        return failed
    from passdown.text.errors import shows_failure

    return True if shows_failure(output) else failed


def has_failed(command: str, failed: bool | None, output: str) -> bool:
    if not failed and output and any(map(is_check, signatures(command))):
        return bool(outcome(command, failed, output))
    return bool(failed)


def discarded(command: str) -> list[str]:
    """The paths whose uncommitted changes a line throws away; `.` for all."""
    found = []
    for part in parts(command) if "git" in command else ():
        name, words = signature(part), [word.strip("'\"") for word in part.split()]
        if name == "git reset" and "--hard" in words:
            found.append(".")
        elif name == "git checkout" or (name == "git restore" and "--staged" not in words):
            given = words[words.index(name[4:]) + 1 :]
            plain = not {"-b", "-B", "--ours", "--theirs", "--source", "-s"} & set(given)
            source = given[: given.index("--")] if "--" in given else []
            if plain and source in ([], ["HEAD"]):
                found += [word.removeprefix("./").rstrip("/") or "." for word in given if not word.startswith("-")]
    return found


# A failure of these is an answer, not trouble.
_QUESTIONS = frozenset(
    {"grep", "rg", "diff", "test", "[", "which", "ls", "cat", "head", "tail", "find", "wc", "for", "if", "done", "fi"}
)


def culprit(command: str, output: str) -> str | None:
    """The signature of the part that failed. Task runners name the task that they were running."""
    found = signatures(command)
    suspects = [name for name in found if is_check(name)] or [name for name in found if name not in _QUESTIONS]
    for pattern in (r"(?mi)^\W{{0,2}}{}\b.*(?:error|fail)", r"(?m)^\W{{0,2}}{}\b") if len(suspects) > 1 else ():
        if named := [name for name in suspects if re.search(pattern.format(re.escape(name.split()[-1])), output)]:
            return named[-1]
    return suspects[-1] if suspects else None


# Signatures of commands that only look, and of those with which git moves the work tree or records it.
_GIT_LOOKS, _GIT_MOVES = (
    "status diff log show",
    "checkout switch pull merge rebase stash reset restore revert cherry-pick",
)
LOOKING = frozenset(
    (
        "grep",
        "rg",
        "ls",
        "cat",
        "sed",
        "head",
        "tail",
        "find",
        "wc",
        "pwd",
        *(f"git {verb}" for verb in _GIT_LOOKS.split()),
    )
)
_BY_GIT = frozenset(f"git {verb}" for verb in _GIT_MOVES.split())
_INERT = LOOKING | {"", "cd", "echo", "printf", "export", "which", "true", "git add", "git commit", "git push"}


def may_write(command: str) -> bool:
    """Whether it may be the agent's own way of editing files. A checkout or a merge changes them too, but is not."""
    names, quiet = [signature(part) for part in parts(command)], re.sub(r"\d?>&\d|&?\d?>\s*/dev/null", "", command)
    is_plain = all(name in _INERT for name in names) and not re.search(
        r">|\bsed\b.* -\w*i|\b(?:tee|xargs)\b|-exec|-delete", quiet
    )
    return not is_plain and _BY_GIT.isdisjoint(names)


def runs(command: str) -> list[str]:
    """Its parts, but for those that merely mention a program, as `echo pytest` does."""
    return [part for part in parts(command) if signature(part) not in _INERT]


def has_passed(command: str, failed: bool | None, output: str) -> bool:
    """Where a pipe or a later command hides the exit status, the output must show no failure."""
    from passdown.text.errors import shows_findings

    bare = re.sub(r"""'[^']*'|"[^"]*\"""", "", command.strip())
    if failed or (failed is False and not any(mark in bare for mark in "|;\n") and not bare.endswith("&")):
        return not failed
    is_unknown = bare.endswith("&") or ((failed is None or "||" in bare) and not output.strip())
    return not (is_unknown or shows_findings(output))
