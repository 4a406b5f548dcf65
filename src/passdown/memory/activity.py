"""One thing that an agent did, in terms that all harnesses share."""

from collections.abc import Mapping, Sequence

from passdown.base.hints import NamedTuple

LIVE_SECONDS = 15 * 60  # a conversation that was active this lately may still be running


class Activity(NamedTuple):
    """`kind` is start, prompt, before, after, compacted, stop or end; `tool` is read, edit, search, shell, todo or own.

    `todos` maps ids to (text, open); a text of None keeps the one known. With `all_todos` it is the whole list.
    """

    kind: str
    session: str
    agent: str = ""
    agent_type: str = ""
    source: str = ""
    model: str = ""
    effort: str = ""
    transcript: str = ""
    text: str = ""  # a prompt, a closing message, a summary, or a tool's output
    tool: str = ""
    call: str = ""
    paths: Sequence[str] = ()
    command: str = ""
    failed: bool | None = None
    todos: Mapping[str, tuple[str | None, bool]] = {}
    all_todos: bool = False
    speaks_late: bool = False  # the harness passes on what a hook says only after the tool has run
    compaction: str = ""  # for a harness with no event for it: changes whenever the context was compacted


class Reply(NamedTuple):
    """`context` is for the model, `notice` for the person, and `refusal` stops the tool call."""

    context: str = ""
    notice: str = ""
    refusal: str = ""
