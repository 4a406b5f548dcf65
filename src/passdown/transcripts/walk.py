"""The one way in for conversations. It finds this project's transcripts, and gives out only what may be kept."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from passdown.activity import exclusions
from passdown.activity.policy import Policy
from passdown.base.clock import epoch
from passdown.base.errors import InvalidInput
from passdown.base.project import placed
from passdown.base.values import key_of, whole
from passdown.harnesses import registry
from passdown.harnesses.prompts import HELD
from passdown.harnesses.transcript import HOMELESS, Answer, Position, Source, Step, Transcript, position
from passdown.memory.workspace import Workspace
from passdown.provenance.instance import instance
from passdown.transcripts import discovery, speakers
from passdown.transcripts.membership import Membership


class Reading(NamedTuple):
    """A transcript with its paths from `root`, where they lie inside it. Secrets are not yet masked.

    `marks` are those of its steps, and `copied_from` the expired conversations whose history was taken out of it.
    `is_void` if nothing of it may be kept, as opposed to nothing being there.
    """

    transcript: Transcript
    root: str
    marks: set[str]
    copied_from: list[str]
    is_void: bool


def time_of(iso: str, otherwise: float) -> float:
    with suppress(ValueError, OverflowError):
        return epoch(iso)
    return otherwise


def agent_of(source: Source) -> str:
    """Its id in the trail."""
    return instance(registry.get(source.key).name, source.id)


class Walk:
    """With `everywhere`, over all of the user's projects, each by its own policy. Only `with_input` do calls keep
    their input and their edits."""

    def __init__(
        self, workspace: Workspace, policy: Policy | None = None, *, everywhere: bool = False, with_input: bool = False
    ) -> None:
        self._workspace, self._everywhere, self._with_input = workspace, everywhere, with_input
        self.policy = policy or workspace.policy()
        self.members = Membership(workspace)
        self._policy_of = cache(Policy.of_folder)

    def version(self) -> str:
        """Changes whenever there may be more to read. It opens no transcript."""
        self.members.save()
        kept = (each.transcripts() for each in registry.in_use(self._workspace.project))
        return key_of([transcripts.version() for transcripts in kept if transcripts], self.members.roots)

    @cached_property
    def survey(self) -> discovery.Survey:
        """Every project's."""
        found = discovery.survey(self._workspace.tell)
        self.members.settle(found.sources, discovery.read)
        return found

    def home_of(self, folder: str) -> tuple[Policy, str] | None:
        """The policy and the work tree of a conversation that was held there; None if the walk does not go there."""
        if root := self.members.root_of(folder):
            return self.policy, root
        if not self._everywhere:
            return None
        policy = self._policy_of(folder)
        return policy, policy.project.root if policy.project else folder

    @cached_property
    def sources(self) -> list[Source]:
        """Those that may be read, the latest first."""
        allowed = []
        for source in self.survey.sources:
            if (home := self.home_of(source.project)) and (self._everywhere or not self.members.is_stranger(source)):
                policy, root = home
                if whole(source.id) in policy.kept_out.ids:
                    self._follow_forgotten(source, policy)
                elif policy.terms(root).observes:
                    allowed.append(source)
        return allowed

    @property
    def unread(self) -> list[Source]:
        """The files that are skipped, and may be of this project."""
        found = [source for source in self.survey.unread if not source.project or self.home_of(source.project)]
        homeless = (source for source in self.survey.sources if not (source.project or self._everywhere))
        return [*found, *(source._replace(skipped=HOMELESS) for source in homeless)]

    def tell_of_unread(self) -> None:
        discovery.tell_of(self.unread, self._workspace.tell)

    def _follow_forgotten(self, source: Source, policy: Policy) -> None:
        """One that goes on is read only for its marks, so that no later fork brings it back."""
        if policy.kept_out.versions.get(whole(source.id)) != source.version:
            with suppress(InvalidInput, OSError):
                self._withhold(source, policy, discovery.read(source).marks(), agent_of(source))

    def _withhold(self, source: Source, policy: Policy, marks: set[str], agent: str = "") -> None:
        exclusions.withhold(policy.project, whole(source.id), agent, source.version, marks - policy.kept_out.marks)
        policy.kept_out.marks |= marks

    def marks_of(self, source: Source) -> set[str]:
        with suppress(InvalidInput, OSError):
            return discovery.read(source).marks()
        return set()

    def position(self, source: Source, line: int) -> Position | None:
        """Where a later reading can go on from, after that line. None if what was read before has changed."""
        return position(source.path, source.start, line)

    def read(self, source: Source, outlived: Mapping[str, frozenset[str]] = {}) -> Reading:
        """From `source.start` on. `outlived` are the marks of conversations that still count, though expired."""
        policy, root = self.home_of(source.project) or (self.policy, source.project)
        transcript = discovery.read(source)
        transcript.project = source.project or transcript.project
        had_steps, copied_from = bool(transcript.steps), discovery.drop_outlived(transcript, outlived)
        discovery.drop_outlived(transcript, {"": policy.kept_out.marks} if policy.kept_out.marks else {})
        marks = transcript.marks()
        if transcript.rewinds.lines:
            transcript.steps = [step for step in transcript.steps if not transcript.rewinds.hold(step.line)]
        if not source.start.line and speakers.is_a_tools_run(transcript.steps):
            transcript.steps, transcript.subagents = [], []
        if hidden := self.admit(transcript, policy, root, time_of(source.ended_at, float("inf"))):
            with suppress(OSError):
                self._withhold(source, policy, hidden)
        is_void = not transcript.steps and (had_steps or "replayed line" in transcript.skipped)
        return Reading(transcript, root, marks, copied_from, is_void)

    def admit(self, transcript: Transcript, policy: Policy, root: str, ended: float) -> set[str]:
        """Leaves in it only what may be kept, from whatever source. Returns the marks of unheard steps."""
        id, agent, kept_out = whole(transcript.id), instance(transcript.harness, transcript.id), policy.kept_out
        folder, privacy, hidden = transcript.project or root, policy.privacy(root), set[str]()
        place = self.members.place if policy is self.policy else lambda path, folder, root: placed(root, folder, path)
        clean: Callable[[str], str] | None = (lambda text: policy.clean(text, root)) if policy.key else None

        def is_heard(step: Step, *, own: bool) -> bool:
            lines = (step.line, step.answer.line if step.answer else step.line) if own else (0,)
            if any(kept_out.hides(id, agent, line, time_of(step.at, ended)) for line in lines):
                hidden.add(step.mark)
                return False
            return True

        def allowed(step: Step) -> Step | None:
            activity = step.activity
            if activity.kind in ("prompt", "stop"):
                text = speakers.without_ours(activity.text)
                if not text or (activity.kind == "prompt" and not speakers.is_persons(text)):
                    return None
                activity = activity._replace(text=text)
            elif activity.failed and HELD in activity.text[:600]:  # it was never made, and the words are ours
                return None
            elif not self._with_input:
                activity = activity._replace(given=None, edits=())
            elif activity.edits:
                edits = (edit._replace(path=place(edit.path, folder, root) or "") for edit in activity.edits)
                activity = activity._replace(edits=[edit for edit in edits if edit.path])
            if activity.paths or clean:
                paths = [place(path, folder, root) or os.path.join(folder, path) for path in activity.paths]
                activity = privacy.allowed(activity, [whole(path) for path in paths if "\0" not in path], clean)
            if clean and step.answer:
                replies = [(clean(asked), clean(said)) for asked, said in step.answer.replies]
                step = step._replace(answer=Answer(step.answer.line, replies))
            return step._replace(activity=activity, plan=clean(step.plan) if clean and step.plan else step.plan)

        for each in (transcript, *transcript.subagents):
            if kept_out.hides_steps_of(agent):
                each.steps = [step for step in each.steps if is_heard(step, own=each is transcript)]
            each.steps = list(filter(None, map(allowed, each.steps)))
        return hidden - {""}
