"""Everything that the importable Passdown offers, one promise a line. It uses nothing that a release lacks.

A line that starts with `needs` is a demand on callers: a later release may drop those, and must keep all others.
"""

import inspect
import json
import pkgutil
import re
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import click

import passdown
from passdown.cli import app
from passdown.web.site import routes
from testbed.project import Repo
from tests.support.transcripts import lines_of, linting, save

PARTS = "notes personal tasks roles workflows history conversations reflection lessons storage setup settings"
LATER_PARTS = "learning inbox past links"
# What a harness in another package is built from.
EXTENDED = (
    "activity.activity harnesses.protocol harnesses.common harnesses.plan harnesses.transcript harnesses.families"
)
# Objects whose keys are data, not fields.
_KEYED_BY_DATA = {"anchors", "stage_outputs", "put", "drop", "calls_and_retries", "causes", "problems", "skipped"}


def commands():
    context = click.Context(app)
    for name in app.list_commands(context):
        yield name, (command := app.get_command(context, name))
        yield from ((f"{name} {inner}", sub) for inner, sub in getattr(command, "commands", {}).items())


def command_line():
    for name, command in [("", app), *commands()]:
        yield f"command {name}"
        arguments = [p for p in command.params if isinstance(p, click.Argument)]
        for parameter in command.params:
            spellings = [*parameter.opts, *parameter.secondary_opts]
            if parameter in arguments:
                spellings = [f"argument {arguments.index(parameter)}"]
            for spelled in spellings:
                flag = getattr(parameter, "is_flag", False)
                yield f"command {name}: {spelled}{' (flag)' if flag else ''}"
                if parameter.multiple or parameter.nargs < 0:
                    yield f"command {name}: {spelled} repeats"
                if parameter.required:
                    yield f"needs command {name}: {spelled}"
                if type(parameter.default) in (str, int, float):
                    yield f"command {name}: {spelled} defaults to {parameter.default}"
                yield from (f"command {name}: {spelled} = {c}" for c in getattr(parameter.type, "choices", ()))


def _signature(name, function):
    yield f"python {name}"
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"python {name}: {parameter.kind.description}"
            continue
        yield f"python {name}: {parameter.name}"
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"python {name}: {parameter.name} at {position}"
        if parameter.default is parameter.empty:
            yield f"needs python {name}: {parameter.name}"
        elif not callable(parameter.default):
            yield f"python {name}: {parameter.name} defaults to {parameter.default!r}"


def _members(name, value):
    for member in (member for member in dir(value) if not member.startswith("_")):
        found = getattr(value, member)
        if inspect.ismethod(found) or inspect.isfunction(found):
            yield from _signature(f"{name}.{member}", found)
        else:
            yield f"python {name}.{member}"


def python(repo):
    for name in passdown.__all__:
        value = getattr(passdown, name)
        if isinstance(value, type) and issubclass(value, Exception):
            yield from (f"python {name} is a {base.__name__}" for base in value.__mro__)
            continue
        yield from _signature(name, value)
        if hasattr(value, "_fields"):
            yield from _members(name, value)
    with repo.open() as memory:
        yield from _members("Passdown", memory)
        for part in _parts(memory):
            yield from _members(f"Passdown.{part}", getattr(memory, part))


def _parts(memory):
    return [part for part in f"{PARTS} {LATER_PARTS}".split() if hasattr(type(memory), part)]


def _annotations(value):
    members = [value, *(member for name, member in vars(value).items() if not name.startswith("_"))]
    functions = (getattr(member, "fget", None) or getattr(member, "func", member) for member in members)
    return " ".join(str(getattr(function, "__annotations__", "")) for function in functions)


def import_paths(repo):
    """Where each public name is defined, and each class that their signatures lead to."""
    classes = {}
    for found in pkgutil.walk_packages(passdown.__path__, "passdown."):
        for name, value in vars(import_module(found.name)).items():
            is_own = callable(value) and getattr(value, "__module__", "") == found.name and not name.startswith("_")
            if is_own and isinstance(value, type):
                classes.setdefault(name, []).append(value)
            if is_own and found.name.removeprefix("passdown.") in EXTENDED.split():
                yield f"import {found.name}: {name}"
    with repo.open() as memory:
        reached = [*(getattr(passdown, name) for name in passdown.__all__)]
        reached += [base for part in _parts(memory) for base in type(getattr(memory, part)).__mro__[:-1]]
    for value in reached:
        yield f"import {value.__module__}: {value.__name__}"
        for name in re.findall(r"\w+", _annotations(value)):
            alike = classes.get(name, [])
            nearest = [each for each in alike if vars(sys.modules[value.__module__]).get(name) is each]
            nearest = nearest or alike * (len(alike) == 1)
            reached += [each for each in nearest if each not in reached]


def mcp(repo):
    opening = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    server = repo.start("mcp")
    for message in (
        {"id": 1, "method": "initialize", "params": opening},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        answer = json.loads(server.stdout.readline()) if "id" in message else None
    server.communicate("")
    for tool in answer["result"]["tools"]:
        name, schema = f"tool {tool['name']}", tool["inputSchema"]
        yield name
        if tool.get("annotations", {}).get("readOnlyHint"):
            yield f"{name} is read-only"
        yield from (f"needs {name}: {argument}" for argument in schema.get("required", ()))
        for argument, shape in schema["properties"].items():
            yield f"{name}: {argument} is {shape['type']}"
            yield from (f"{name}: {argument} = {choice}" for choice in shape.get("enum", ()))


def page(repo):
    return (f"route {method} {route.path}" for route in routes(repo.path) for method in route.methods)


def _fields(value, path):
    if isinstance(value, dict):
        for name, item in value.items():
            yield f"{path}.{name}"
            if name not in _KEYED_BY_DATA:
                yield from _fields(item, f"{path}.{name}")
    elif isinstance(value, list):
        yield f"{path}[]"
        for item in value:
            yield from _fields(item, f"{path}[]")


def json_fields(repo):
    """Runs every command that ends by itself, in a project that holds a little of everything."""
    found, grouped = [], {name.split()[0] for name, _ in commands() if " " in name}

    def run(*arguments, **options):
        printed = repo.json(*arguments, **options)
        name = " ".join(arguments[: 2 if arguments[0] in grouped else 1])
        flags = "".join(f" {word}" for word in arguments if word in ("--explain", "--transcripts", "--to", "--share"))
        found.extend([f"json {name}", *_fields(printed, f"json {name}{flags}: ")])
        return printed

    for n in range(3):
        linting(Path.home(), f"session-{n}", repo.path)
    memories = Path.home() / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(repo.path)) / "memory"
    memories.mkdir(parents=True)
    (memories / "staging.md").write_text("Staging resets every night.\n")
    repo.git("init", "-q", "--bare", repo.path.parent / "remote.git")
    repo.git("remote", "add", "origin", repo.path.parent / "remote.git")
    repo.write("auth.py", "def sign(): ...\n")
    agent = {"CLAUDE_CODE_SESSION_ID": "one", "PASSDOWN_AGENT_EPISODE_ID": "e", "PASSDOWN_AGENT_MODEL": "m"}

    run("init", "--harness", "claude", "--team", "--yes")
    run("task", "create", "auth", "Implement JWT", "--exit", "Tests pass", "--adr", "id=1,title=JWT", env=agent)
    run("claim", "auth", env=agent)
    run("focus", "auth", env=agent)
    run("whoami", env=agent)
    first = run("note", "decision", "Sign with RS256", "--why", "Others verify", "--file", "auth.py")["id"]
    twin = run("note", "fact", "Staging needs a VPN connection")["id"]
    other = run("note", "fact", "Staging needs the VPN connection")["id"]
    failure = run("note", "failure", "Login loops", "--task", "auth")["id"]
    run("handoff", "--from", "engineer", "--to", "tester", "Ready")
    run("role", "save", "engineer", "--decision", "Use JWT")
    repo.tool("Edit", file_path="auth.py")
    work = run("resume")[0]["id"]
    for line in (
        *("status", "notes", "review", f"pin {first}", f"confirm {first}", f"merge {twin} {other}"),
        *(f"resolve {failure}", f"show {first}", "show auth", f"forget {failure}", "brief", "brief --explain"),
        *("search RS256", "search --transcripts parser", f"resume {work}", "semantic off", "completion bash"),
        *("task list", "task show auth", "task summary auth", "task update auth --module auth", "task file auth a.py"),
        *("task stage auth Planning", "task check auth 1", "release auth --force", "task ready", "task complete auth"),
        *("role load engineer", "role list", "role clear engineer", "workflow list", "log", "episodes", "coverage"),
        *("reflect", "judge session-1 --failure", "export", "export --to out", "import out", "backup copy.db"),
        *("sync", "verify", "rebuild", "doctor", "off", "on"),
    ):
        run(*line.split())
    run("memories", "--share", run("memories")[0]["id"])
    flow = run("workflow", "start", "bug-fix", "Fix the todo app, built with Django")["id"]
    run("workflow", "step", flow, "1", "--artifact", "auth.py")
    run("workflow", "set", flow, "database=SQLite")
    run("workflow", "status")
    run("workflow", "resume")
    run("workflow", "render", "-", feed="[DATABASE] {{other}}")
    lesson = run("lesson", "list")[0]["id"]
    for verb in ("accept", "list", "promote", "reject"):
        run("lesson", verb, *([] if verb == "list" else [lesson]))
    if hasattr(passdown, "Proposal"):
        _since_1_1(repo, run)
    run("prune")
    run("uninstall")
    return found


def _since_1_1(repo, run):
    save(Path.home(), "taught", lines_of("taught", repo.path, "Always sign tokens with the ledger's key", ["I will."]))
    answer = [{"kind": "constraint", "text": "Sign tokens with the ledger's key", "quote": "Always sign tokens"}]
    run("past")
    run("learn", "--dry-run")
    run("learn", "--packet")
    proposal = run("learn", "--answer", "-", feed=json.dumps(answer))["proposed"][0]["id"]
    Repo(repo.path.parent / "platform").run("note", "constraint", "Keep the licence header", "--pin")
    for line in (
        *("inbox", f"accept {proposal}", f"reject {proposal}", "why auth.py", "show taught", "link ../platform"),
        *(
            "link",
            "unlink platform",
            "task create keys Rotate --later",
            "task backlog",
            "task next",
            "task drop keys No",
        ),
    ):
        run(*line.split())


def surface(repo):
    return {*command_line(), *python(repo), *mcp(repo), *page(repo), *json_fields(repo)}


def of_this_process():
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder).resolve() / "project")
        return surface(repo) | set(import_paths(repo) if hasattr(passdown, "Proposal") else ())


def of_another(environment):
    script = "from tests.release import surface; print(*surface.of_this_process(), sep='\\n')"
    return set(subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).splitlines())
