"""Who is writing: every source of provenance, in order of precedence. Pure."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from passdown.base.values import Json
from passdown.provenance import context
from passdown.provenance.workset import Workset, infer


class Signals(NamedTuple):
    """What a way in knows of its caller. `instance` is already a digest: no session id comes this far."""

    harness: str | None = None
    instance: str | None = None
    flags: Mapping[str, str | None] = {}
    environment: Mapping[str, str | None] = {}
    client: Json | None = None  # an MCP client's own declaration
    host: Mapping[str, str | None] = {}
    person: bool = False  # the words are the user's, although an agent's hook stores them


class Probe(NamedTuple):
    """A built-in resolver. `read` is None where the harness gave it nothing to read, which is not a failure."""

    name: str
    dimension: str
    read: Callable[[], str | None] | None


class Identity(NamedTuple):
    provenance: Json
    outcomes: dict[str, Json]


def author_of(signals: Signals, environ: Mapping[str, str]) -> tuple[str, str]:
    if asserted := context.bounded(signals.flags.get("author")):
        return asserted, "asserted"
    if configured := context.bounded(environ.get("PASSDOWN_AUTHOR") or environ.get("PM_AUTHOR")):
        return configured, "configured"
    if signals.harness and not signals.person:
        return f"harness:{signals.harness}", "detected"
    return context.bounded(
        environ.get("USER") or environ.get("USERNAME") or environ.get("LOGNAME")
    ) or "user", "detected"


def identify(signals: Signals, environ: Mapping[str, str], probes: list[Probe], workset: Workset) -> Identity:
    declared, client = context.declared(environ), signals.client or {}
    layers = (
        (
            "override",
            context.dimensions({name: context.variable(environ, name.upper()) for name in context.DIMENSIONS}),
        ),
        ("session", declared),
        ("argv", context.dimensions(dict(signals.flags))),
        ("environment", context.dimensions(dict(signals.environment))),
        ("mcp_client", context.dimensions(client.get("provenance"), cut=False)),
        ("host", context.dimensions(dict(signals.host))),
    )
    author, author_source = author_of(signals, environ)
    record: Json = {"author": author, "author_source": author_source}
    if signals.harness:
        record["harness"] = signals.harness
    if signals.instance:
        record["instance"] = signals.instance
    inferred, outcomes = infer(workset), {}
    for name in context.DIMENSIONS:
        found = next(({"value": values[name], "source": source} for source, values in layers if name in values), None)
        outcome: Json = {"status": "unavailable" if signals.harness else "not_configured", "rule_version": "v1"}
        probe = next((probe for probe in probes if probe.dimension == name), None)
        if found is None and probe and probe.read:
            value = _attempt(probe.read)
            found = {"value": value, "source": "probe", "resolver": probe.name} if value else None
            outcome |= {"status": "failed", "resolver": probe.name}
        found = found or inferred.get(name)
        if found:
            outcome["status"] = "resolved"
        if found or signals.harness:  # null means "asked, and unavailable"; absent means "never recorded"
            record[name] = found
        outcomes[name] = outcome
    episode = declared["episode"] or context.episode_of(signals.flags.get("episode"))
    if episode := episode or context.episode_of(client.get("episode"), cut=False):
        record["episode"] = episode
    if failed := {name: outcome for name, outcome in outcomes.items() if outcome["status"] == "failed"}:
        record["outcomes"] = failed
    return Identity(record, outcomes)


def _attempt(read: Callable[[], str | None]) -> str | None:
    try:
        return context.bounded(read())
    except Exception:  # provenance never fails a write
        return None
