"""Works out who is calling, from what a hook, an MCP request or a shell's environment reveals."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from passdown.activity.activity import Activity
from passdown.activity.state import ConversationState
from passdown.base.errors import InvalidInput
from passdown.base.values import Json, as_dict, as_text, key_of
from passdown.harnesses import registry
from passdown.harnesses.common import version_in
from passdown.harnesses.protocol import Sighting
from passdown.memory.workspace import Caller, Workspace, role_name
from passdown.provenance.instance import instance

if TYPE_CHECKING:
    from passdown.provenance.identity import Identity

_MAX_WORDS = 300
_PROCESS = os.urandom(12).hex()


class Origin(NamedTuple):
    """What a way in knows. `words` are the call's arguments, by which a hook's sighting of it is recognised."""

    flags: Mapping[str, str | None] = {}
    words: str = ""
    harness: str | None = None  # with `activity`: a hook
    activity: Activity | None = None
    client: Json | None = None  # with `meta`: an MCP request
    meta: Json | None = None
    person: bool = False


def word_marks(text: str) -> list[int]:
    """Enough to recognise a call by, and too little to read it from."""
    from zlib import crc32

    found = "".join(c if c.isalnum() else " " for c in text[:4000]).split()[:_MAX_WORDS]
    return sorted({crc32(word.encode(errors="replace")) & 0xFFFF for word in found})


def _announced(workspace: Workspace, name: str, seen: Sighting, words: str) -> str | None:
    """The agent whose hook announced this very call. A sub-agent shares its parent's shell and MCP server."""
    if not (calls := workspace.trail.calls()):
        return None
    own, family = set(word_marks(words)), instance(name, seen.parent or seen.session) if seen.session else None
    fits = []
    for call, conversation, marks in calls:
        state = workspace.trail.get(conversation)
        if seen.call and call == key_of(seen.call):
            return conversation
        if (
            state.harness == name
            and family in (None, conversation, state.parent)
            and 2 * len(own & marks) >= len(own) > 0
        ):
            fits.append((len(own & marks), conversation))
    return max(fits, key=lambda fit: fit[0])[1] if fits else None


def _sighted(workspace: Workspace, origin: Origin) -> tuple[str | None, Sighting, str | None]:
    """The harness, what it says of itself, and the agent's instance."""
    if origin.harness and (activity := origin.activity):
        name, parent = registry.get(origin.harness).name, activity.session if activity.agent else None
        return (
            name,
            Sighting(None, parent, None, activity.model, activity.effort),
            instance(name, activity.agent or activity.session),
        )
    known = registry.in_use(
        workspace.project, registry.marked_in(os.environ) if origin.client is None else registry.BUILT_IN
    )
    if origin.client is not None:
        client = as_text(origin.client.get("name"))
        sightings = [(h.name, h.in_mcp(origin.meta or {})) for h in known if client == h.mcp_client]
        if not sightings:
            from passdown.base.strings import slug

            return slug(client) or "mcp", Sighting(), _PROCESS
    else:
        sightings = [(h.name, seen) for h in known if not origin.person and (seen := h.in_shell(os.environ))]
    options = []
    for name, seen in sightings:
        announced = _announced(workspace, name, seen, origin.words)
        agent = announced or (
            instance(name, seen.session) if seen.session else _PROCESS if origin.client is not None else None
        )
        # One harness may run inside another's shell. The inner one began later.
        began = workspace.trail.get(agent).began or 0 if agent else 0
        # A harness that derives from another may set that one's mark too, but names only its own session.
        options.append(((began, bool(announced), bool(seen.session)), (name, seen, agent)))
    return max(options, key=lambda option: option[0])[1] if options else (None, Sighting(), None)


def resolve(workspace: Workspace, origin: Origin) -> Caller:
    name, seen, agent = _sighted(workspace, origin)
    if declared := os.environ.get("PASSDOWN_AGENT_INSTANCE"):
        agent = instance("declared", declared)
    role = os.environ.get("PASSDOWN_ROLE", "").strip()
    author = origin.flags.get("author") or os.environ.get("PASSDOWN_AUTHOR") or os.environ.get("PM_AUTHOR")
    host = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", "")
    key = agent or key_of(author or name or os.environ.get("USER", ""), role, host, workspace.project.root, length=24)
    state = workspace.trail.get(key)
    parent = instance(name, seen.parent) if name and seen.parent else state.parent
    if not role and origin.activity and origin.activity.agent_type:
        from passdown.live.agent_roles import role_of

        role = role_of(origin.activity.agent_type, workspace.settings.roles) or ""
    role = role or state.role or (workspace.trail.get(parent).role if parent else "") or ""
    try:
        role = role and role_name(role)
    except InvalidInput as error:
        if origin.activity is None:
            raise
        workspace.tell(f"PASSDOWN_ROLE is ignored: {error}")
        role = ""

    def identify() -> "Identity":
        return _identify(workspace, origin, name, seen, agent, state)

    who = author or name or os.environ.get("USER") or os.environ.get("USERNAME") or "a user"
    called = f"{who} ({', '.join(filter(None, (role, key[:8])))})"
    return Caller(
        key, called, name, role or None, parent, identify, origin.activity.agent_type if origin.activity else ""
    )


def _identify(
    workspace: Workspace, origin: Origin, name: str | None, seen: Sighting, agent: str | None, state: ConversationState
) -> "Identity":
    from passdown.memory.claims import Claims
    from passdown.provenance.identity import Probe, Signals, identify

    said = {"model": seen.model, "effort": seen.effort, "version": seen.version}
    host = {"model": seen.model or state.model, "effort": seen.effort or state.effort}
    client, in_shell = None, origin.client is None and origin.activity is None
    if origin.client is not None:
        told = {key: value for key, value in said.items() if value} | {
            "version": version_in(as_text(origin.client.get("version")))
        }
        client = {
            "provenance": told | as_dict(origin.client.get("provenance")),
            "episode": origin.client.get("episode"),
        }
    probes = []
    if "transcript_model" in workspace.settings.probes:
        from passdown.transcripts.glance import latest_model

        transcript = state.transcript
        probes.append(Probe("transcript_model", "model", (lambda: latest_model(transcript)) if transcript else None))
    signals = Signals(name, agent, origin.flags, said if in_shell else {}, client, host, origin.person)
    return identify(signals, os.environ, probes, Claims(workspace).workset())


def whoami(workspace: Workspace) -> Json:
    from passdown.memory.claims import Claims

    caller, workset = workspace.caller(), Claims(workspace).workset()
    identity = caller.identify()
    own = {"team_role": caller.role, "focus": workset.focus, "claims": list(workset.claims)}
    return {"harness": None, "instance": None, **identity.provenance, "outcomes": identity.outcomes, **own}
