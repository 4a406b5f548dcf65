"""The preflight: checks the store, really runs each hook and the MCP server, and gives the fix for each finding."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from threading import Timer
from typing import Literal, NamedTuple

from passdown.base import faults, system
from passdown.base.clock import DAY
from passdown.base.errors import PassdownError
from passdown.base.project import Project
from passdown.base.settings import user_file
from passdown.base.strings import clip, count
from passdown.base.values import Json
from passdown.brief.rule_files import RuleFiles
from passdown.check.rules import in_force
from passdown.harnesses import builtin, registry
from passdown.harnesses.plan import JsonEntry, TomlServer
from passdown.install import installer
from passdown.install.plugin import has_run
from passdown.memory.clock_skew import clock_warning
from passdown.memory.linked import REFRESH
from passdown.memory.links.linking import Links
from passdown.memory.trigger import fault_of
from passdown.memory.workspace import Workspace
from passdown.past.access import why_off
from passdown.past.index import mending
from passdown.provenance.analysis import resolver_advisories
from passdown.store import spool, wire

_HANDSHAKE = (
    {
        "id": 1,
        "method": "initialize",
        "params": {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "passdown-doctor", "version": "1"},
        },
    },
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
)


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "advice", "problem"]
    detail: str
    fix: str = ""


def examine(
    project: Project, workspace: Callable[[], Workspace], crowding: Callable[[], str | None]
) -> Iterator[Finding]:
    if not project.in_use:
        yield Finding("store", "problem", "Passdown is not set up in this project", "passdown init")
        return
    if why := project.off_because:
        yield Finding(
            "switch",
            "advice",
            f"Passdown is off: {why}",
            "unset PASSDOWN_OFF" if "PASSDOWN_OFF" in why else "passdown on",
        )
    try:
        yield from _store(workspace(), crowding)
        yield from _links(Links(workspace()))
    except PassdownError as error:
        yield Finding("store", "problem", str(error), "do as the message says, then run `passdown doctor` again")
    worker = installer.Installer(project, dry_run=True)
    broken: list[str] = []
    known = registry.known(broken.append)
    yield from (Finding("plugin", "problem", why, "upgrade or remove the package that adds it") for why in broken)
    for key in (harness.key for harness in known):
        shared = worker.is_wired(key, shared=True)
        if shared or worker.is_wired(key, shared=False) or worker.is_registered(key):
            yield from _harness(project, worker, key, shared=shared)
        elif has_run(project, key):
            yield Finding(key, "ok", f"{registry.get(key).title} has been served by the plugin")
        elif key in installer.found(project):
            yield Finding(
                key,
                "advice",
                f"{registry.get(key).title} is here, but not wired up",
                f"passdown init --harness {key}",
            )
    yield _server(project)
    if recent := faults.recent(project, time.time() - 7 * DAY):
        detail = f"{count(len(recent), 'fault')} this week; the latest:" + "".join(
            f"\n{fault}" for fault in recent[-5:]
        )
        yield Finding("hook faults", "advice", detail, f"mend what they name, then delete {project.file('faults.log')}")


def _store(workspace: Workspace, crowding: Callable[[], str | None]) -> Iterator[Finding]:
    for ignored in workspace.settings.ignored:
        yield Finding("settings", "advice", ignored, "remove or move that line")
    events, _, problems = wire.verify(log := workspace.current)
    if waiting := spool.waiting(workspace.project):
        where = "with" if waiting[0].for_server or workspace.project.on_server else "without"
        detail = f"{count(len(waiting), 'note')} from `remember:` not yet stored"
        yield Finding("spool", "advice", detail, f"run any command {where} PASSDOWN_URL once the store can be written")
    if workspace.settings.past and why_off(workspace.project, workspace.settings):
        yield Finding("past", "advice", "commits and conversations are not indexed", "passdown init")
    if mending.is_damaged(workspace.project):
        yield Finding("past", "problem", "the index of the past is damaged", "passdown past")
    if not workspace.may_recall():
        yield Finding("privacy", "problem", "something that must be kept out is not yet erased", "passdown past")
    for rule in (rules := in_force(workspace)):
        if fault := fault_of(rule.trigger):
            yield Finding("rules", "problem", f"{rule.id[:8]} cannot act: {fault}", "supersede it with a note that can")
    for unread in RuleFiles(workspace).unread():
        yield Finding("rules", "advice", unread, "bring it within that limit, or record its rules as notes")
    if (judged := sum(rule.trigger.judged for rule in rules)) and not workspace.settings.auto_check:
        detail = f"{count(judged, 'judged rule')} cannot act at hand-back without your consent"
        yield Finding("rules", "advice", detail, f"set `auto_check = true` in {user_file()}")
    if warning := clock_warning(log):
        yield Finding("clock", "advice", warning, "set that machine's time; its claims do not hold meanwhile")
    if workspace.project.git and not (workspace.project.branch or workspace.project.commit):
        yield Finding("git", "problem", "the branch cannot be read", "a reftable repository needs git 2.45 on PATH")
    if log.unreachable:
        yield Finding("server", "problem", log.unreachable, "check PASSDOWN_URL and the server")
    if problems:
        yield Finding(
            "store",
            "problem",
            "; ".join(problems[:3]),
            "passdown rebuild"
            if all(problem.startswith("database:") for problem in problems)
            else f"move {log.path} away, then import a backup or run `passdown sync`",
        )
    else:
        if said := crowding():
            yield Finding("pins", "advice", said.partition(":")[0], "passdown review")
        yield Finding("store", "ok", f"{count(events, 'event')} verified in {log.path}")
    for advisory in resolver_advisories(islice(log.newest(None, 0, float("inf")), 5000)):
        yield Finding("provenance", "advice", advisory, "set PASSDOWN_AGENT_MODEL, or `probes = []` in the settings")


def _links(links: Links) -> Iterator[Finding]:
    for link in links.list():
        check, since = f"link {link.name}", f"last refreshed {(link.refreshed_at or 'never')[:10]}"
        if link.problem:
            fix = f"`{REFRESH}` once the source can be read, or `passdown unlink {link.name}`"
            yield Finding(check, "problem", f"{link.problem} ({since})", fix)
        elif link.state == "stale":
            yield Finding(check, "advice", f"its copy is stale: {since}", REFRESH)
        else:
            yield Finding(check, "ok", f"{count(link.notes, 'note')} from {link.source}, {since}")
    for each in links.suggested():
        detail = f"the settings suggest {each.source}, which is off: its notes would be told to your agents"
        yield Finding(f"link {each.name}", "advice", detail, each.command)


def _harness(project: Project, worker: installer.Installer, key: str, *, shared: bool) -> Iterator[Finding]:
    again = f"passdown init --harness {key}{' --shared' * shared}"
    drift = [change for change in worker.install(key, shared=shared, team=False) if change.action != "kept"]
    plan = installer.plan(key, project, shared=shared, team=False)
    program = "passdown" if shared else installer.program()[0]
    needed = {edit.path for edit in plan.edits if isinstance(edit, JsonEntry | TomlServer) or edit is plan.edits[0]}
    broken = [each for each in drift if each.reason or (each.path in needed and not _names(each.path, program))]
    for change in broken[:3]:
        detail = change.reason or "Passdown is missing from it, or it names another installation"
        yield Finding(key, "problem", f"{change.path}: {detail}", again)
    if drift and not broken:
        yield Finding(key, "advice", f"{drift[0].path} works, but this version would set it up otherwise", again)
    samples = registry.get(key).samples
    if fault := _run_hooks(project, plan.hook, samples):
        yield Finding(key, "problem", fault, f"make sure that `passdown` runs in a shell, then: {again}")
    elif not broken:
        yield Finding(key, "ok", f"{count(len(samples('')), 'hook')} ran, and the first gave a brief")
    for step in plan.left_to_user:
        yield Finding(key, "advice", "a step that only you can take", step)


def _names(path: str, program: str) -> bool:
    """However the file quotes it. What a released `init` wrote for this installation goes on working."""
    names = (re.escape(name) for name in re.findall(r"[\w.-]+", program, re.ASCII))
    return re.search(r"(?:\\u\w{4}|\W)+".join(names), builtin.read(path), re.ASCII) is not None


def _as_a_harness_would(command: str | Sequence[str]) -> Sequence[str]:
    if not isinstance(command, str):
        return command
    if system.WINDOWS:
        return [shutil.which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command", command]
    return ["/bin/sh", "-c", command]


def _run_hooks(
    project: Project, command: str | Sequence[str], samples: Callable[[str], Mapping[str, Json]]
) -> str | None:
    """On a scratch store, so that a check leaves no trail. A missing program exits 0, but gives no brief."""
    with tempfile.TemporaryDirectory() as folder:
        open(os.path.join(folder, "history.db"), "x").close()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PASSDOWN_")} | {
            "PASSDOWN_DIR": folder
        }
        for position, (event, payload) in enumerate(samples(folder).items()):
            try:
                done = subprocess.run(
                    _as_a_harness_would(command),
                    input=json.dumps(payload),
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=20,
                    env=environment,
                    cwd=project.root,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                return f"the {event} hook did not run: {error}"
            logged = builtin.read(os.path.join(folder, "faults.log"))
            if done.returncode or logged or (position == 0 and "<passdown>" not in done.stdout):
                return f"the {event} hook failed: {clip(done.stderr + logged, 300) or 'it gave no brief'}"
    return None


def _server(project: Project) -> Finding:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*installer.program(), "mcp"], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=project.root
    ) as server:
        assert server.stdin and server.stdout
        (limit := Timer(30, server.kill)).start()
        try:
            for message in _HANDSHAKE:
                server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
                server.stdin.flush()
                answer = json.loads(server.stdout.readline()) if "id" in message else {}
            return Finding(
                "mcp", "ok", f"the server started, and lists {count(len(answer['result']['tools']), 'tool')}"
            )
        except (OSError, ValueError, KeyError):
            return Finding(
                "mcp", "problem", "the server did not answer", "run `passdown mcp` to see why, or reinstall Passdown"
            )
        finally:
            limit.cancel()
            server.kill()
