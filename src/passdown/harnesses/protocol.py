"""What Passdown needs of a harness. `common.CommandHooks` has defaults for one whose hooks resemble Claude Code's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from passdown.activity.activity import Activity, Reply
from passdown.base.project import Project
from passdown.base.values import Json

if TYPE_CHECKING:
    from passdown.harnesses.plan import Plan, Target
    from passdown.harnesses.transcript import Source, Transcript
    from passdown.memory.note import Note


class Sighting(NamedTuple):
    """What a harness says of itself in a shell's environment or an MCP request."""

    session: str | None = None
    parent: str | None = None
    call: str | None = None
    model: str | None = None
    effort: str | None = None
    version: str | None = None


class Request(NamedTuple):
    """One question for a harness, to be put in the empty `folder`, with `system` in place of its own system prompt.

    `places` are the project's folders whose settings count, the weakest first. `used` is the provider and the model of
    the project's latest conversation in this harness, as far as they are known.
    """

    folder: str
    system: str
    model: str | None = None
    places: Sequence[str] = ()
    used: tuple[str, str] = ("", "")
    schema: Json | None = None


class Headless(NamedTuple):
    """A run with no tools, which reads its prompt from standard input and prints the answer.

    `files` are written into its folder first, and `answer_in` takes the answer out of what it printed. `provider` and
    `model` are for telling the user where the question goes; `by_project` if the project's own settings say so.
    """

    arguments: Sequence[str]
    variables: Mapping[str, str] = {}
    files: Mapping[str, str] = {}
    provider: str = ""
    model: str = ""
    by_project: bool = False
    answer_in: Callable[[str], str] = str


class Loading(NamedTuple):
    """How a harness treats instruction files. The defaults claim nothing, so no rule is kept from it."""

    nested: Sequence[str] = ()  # of a folder between the root and where it started, it loads the first of these
    on_demand: bool = False  # it loads a folder's file, or one with globs, once it works on a file there
    imports: bool = False  # it follows `@file`
    bare_agents: Sequence[str] | None = None  # the types of sub-agent that get none of them; None for all
    limit: int = 0  # bytes of a file


class Transcripts(Protocol):
    def discover(self) -> Iterator["Source"]:
        """Those of every project, without reading more of each than it must."""

    def version(self) -> str:
        """Changes whenever `discover` would find something new, and costs far less."""

    def read(self, source: "Source") -> "Transcript": ...


class Harness(Protocol):
    """Every hook imports its harness, so set-up, transcripts and memories belong in modules that load on demand."""

    key: str  # on the command line
    name: str  # in provenance
    title: str  # for people
    mcp_client: str  # in its MCP `clientInfo`
    loading: Loading

    def folder(self, payload: Json) -> str | None:
        """Where the agent is working; None for the folder that the hook was started in."""

    def parse(self, payload: Json) -> Activity | None:
        """None for a payload that is of no interest. Any field may have any shape."""

    def answer(self, payload: Json, reply: Reply) -> Json:
        """What the hook prints; nothing if it is empty."""

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        """None unless this is the environment of the harness's own shell."""

    def in_mcp(self, meta: Json) -> Sighting: ...

    def instructions(self, root: str) -> list[str]:
        """The files that the harness loads by itself, when started in the root. Their front matter may narrow them."""

    def is_present(self, project: Project) -> bool:
        """Whether this user or project seems to use it."""

    def plan(self, target: "Target") -> "Plan": ...

    def samples(self, folder: str) -> Mapping[str, Json]:
        """A payload for each event that the plan hooks, for `doctor`. The first starts a conversation."""

    def transcripts(self) -> Transcripts | None: ...

    def memories(self, project: Project) -> Sequence["Note"]:
        """What the harness remembers of the project by itself."""

    def headless(self, folder: str, system: str, model: str | None) -> Headless | None:
        """How to put one question to it in that folder, with `system` in place of its own system prompt.

        One that can follow a project's choice of provider also has `run_for(request)`, which is then used instead.
        """
