"""One thing that an agent did, in terms that all harnesses share."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypedDict

LIVE_SECONDS = 15 * 60  # a conversation that was active this lately may still be running

# `load` is a plugin asking whether Passdown is at work; `interrupt` is known only from transcripts.
Moment = Literal["load", "start", "prompt", "before", "after", "compacted", "interrupt", "stop", "end"]
Tool = Literal["", "read", "edit", "search", "shell", "todo", "own"]
Todos = Mapping[str, tuple[str | None, bool]]


class ToolUse(TypedDict, total=False):
    """The fields of an Activity that a tool's name and arguments give."""

    tool: Tool
    paths: Sequence[str]
    command: str
    todos: Todos
    all_todos: bool
    passages: Sequence[str]
    records: bool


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
    is_typed: bool = True  # of a prompt: False if it is, or may be, a hook's or the harness's own


class Reply(NamedTuple):
    """`context` is for the model, `notice` for the person, and `refusal` stops the tool call."""

    context: str = ""
    notice: str = ""
    refusal: str = ""

    def adding(self, context: str) -> "Reply":
        return self._replace(context="\n".join(filter(None, (self.context, context))))

    def following(self, first: "Reply") -> "Reply":
        return self._replace(context=first.adding(self.context).context, notice=self.notice or first.notice)
