"""One thing that an agent did, in terms that all harnesses share."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypedDict

LIVE_SECONDS = 15 * 60  # a conversation that was active this lately may still be running

# `load` is a plugin asking whether Passdown is at work; `interrupt` is known only from transcripts.
Moment = Literal["load", "start", "prompt", "before", "after", "compacted", "interrupt", "stop", "end"]
Tool = Literal["", "read", "edit", "search", "shell", "todo", "own"]
Todos = Mapping[str, tuple[str | None, bool]]


WAKING = "waking"  # the source of a stop whose hook only waits for the check at hand-back


class Edit(NamedTuple):
    """A passage of a file and what replaces it. `old` is None where the whole file is written."""

    path: str
    old: str | None
    new: str


class ToolUse(TypedDict, total=False):
    """The fields of an Activity that a tool's name and arguments give."""

    tool: Tool
    paths: Sequence[str]
    command: str
    todos: Todos
    all_todos: bool
    passages: Sequence[str]
    records: bool
    edits: Sequence[Edit]
    name: str
    given: object


class Activity(NamedTuple):
    """`todos` maps ids to (text, open); a text of None keeps the one known. With `all_todos` it is the whole list."""

    kind: Moment
    session: str
    agent: str = ""
    agent_type: str = ""
    source: str = ""
    model: str = ""
    effort: str = ""
    transcript: str = ""
    text: str = ""  # a prompt, a closing message, a summary, or a tool's output
    tool: Tool = ""
    call: str = ""
    paths: Sequence[str] = ()
    command: str = ""
    failed: bool | None = None
    todos: Todos = {}
    all_todos: bool = False
    speaks_late: bool = False  # the harness passes on what a hook says only after the tool has run
    compaction: str = ""  # for a harness with no event for it: changes whenever the context was compacted
    passages: Sequence[str] = ()  # of an edit: text by which its place in the file is found. It is never kept
    records: bool = False  # of one of Passdown's own tools: it stores something for the next agent
    is_late: bool = False  # the harness does not wait for the answer, so nothing urgent goes in it
    aside: str = ""  # what the person lately said outside a prompt, such as their reason for refusing a call
    # Of a tool call, and kept by no index: the harness's own name for it, its input, and its changes.
    name: str = ""
    given: object = None
    edits: Sequence[Edit] = ()
    # Of a stop: whether the harness can send the agent back now, can wake it later, or only tell it at a prompt.
    hands_back: Literal["now", "waking", "never", "not yet"] = "now"
    is_interrupted: bool = False
    is_typed: bool = True  # of a prompt: False if it is, or may be, a hook's or the harness's own


class Reply(NamedTuple):
    """`context` is for the model, and `notice` for the person. `refusal` stops a tool call, or sends the agent back.

    `has_rules` asks a plugin to send every call, and wait for the answer. `patience` asks for that many more seconds.
    """

    context: str = ""
    notice: str = ""
    refusal: str = ""
    has_rules: bool = False
    patience: float = 0

    def joining(self, other: "Reply") -> "Reply":
        notice = ". ".join(filter(None, (self.notice, other.notice)))
        return Reply(self.adding(other.context).context, notice, self.refusal or other.refusal, other.has_rules)

    def adding(self, context: str) -> "Reply":
        return self._replace(context="\n".join(filter(None, (self.context, context))))

    def following(self, first: "Reply") -> "Reply":
        return self._replace(context=first.adding(self.context).context, notice=self.notice or first.notice)
