"""When a rule acts. A trigger is data: nothing in it is ever run."""

from typing import NamedTuple

from passdown.base.errors import InvalidInput
from passdown.base.values import Json, as_dict, as_text

MOMENTS = {
    "if_command": "before a command that matches `{}`",
    "if_tool": "before a tool call that matches `{}`",
    "if_added": "after an edit adds a line that matches `{}`",
    "if_error": "when a failure's output matches `{}`",
}


class Trigger(NamedTuple):
    """At most one of the `if_` patterns, which `unless` excuses. With `needs`, it fires only while no such command
    has passed since the note's files changed; alone, that is at hand-back. A `judged` rule is put to a model."""

    if_command: str = ""
    if_tool: str = ""
    if_added: str = ""
    if_error: str = ""
    unless: str = ""
    needs: str = ""
    judged: bool = False

    @property
    def pattern(self) -> str:
        return self.if_command or self.if_tool or self.if_added or self.if_error

    @property
    def has_patterns(self) -> bool:
        return bool(self.pattern or self.needs)

    @property
    def ignores_files(self) -> bool:
        return bool(self.if_command or self.if_error) and not (self.needs or self.judged)

    def to_json(self) -> Json:
        return {name: value for name, value in self._asdict().items() if value}

    def in_words(self) -> str:
        said = [words.format(getattr(self, name)) for name, words in MOMENTS.items() if getattr(self, name)]
        said += ["at hand-back"] * bool(self.needs and not said)
        said += [f"unless it matches `{self.unless}`"] * bool(self.unless)
        said += [f"if no command that matches `{self.needs}` has passed since the last change"] * bool(self.needs)
        return "; ".join(filter(None, (", ".join(said), "at hand-back, as a model judges" * self.judged)))


def trigger_of(stored: object) -> Trigger | None:
    """From JSON of any shape. None if it says nothing that this version knows."""
    fields = as_dict(stored)
    found = Trigger._make([*(as_text(fields.get(name)) for name in Trigger._fields[:-1]), fields.get("judged") is True])
    return found if found.has_patterns or found.judged else None


def checked(trigger: Trigger) -> Trigger | None:
    """None if it is empty."""
    from passdown.base.patterns import compiled
    from passdown.base.secrets import mask

    given = {f"--{name.replace('_', '-')}": value for name, value in trigger.to_json().items() if name != "judged"}
    for option, pattern in given.items():
        try:
            if not isinstance(pattern, str) or mask(pattern)[1]:
                raise InvalidInput(
                    "it holds a secret, which would be shared" if isinstance(pattern, str) else "it is no text"
                )
            if compiled(pattern)("\0") and compiled(pattern)(""):
                raise InvalidInput("it matches everything")
        except InvalidInput as error:
            raise InvalidInput(f"the pattern for {option} cannot be used: {error}") from error
    if len(moments := [option for option in given if option.startswith("--if-")]) > 1:
        raise InvalidInput(f"a rule acts at one moment: give {moments[0]} or {moments[1]}, or record two notes")
    if trigger.unless and not moments:
        raise InvalidInput("--unless excuses what --if-command, --if-tool, --if-added or --if-error matches: give one")
    return trigger if given or trigger.judged else None


def given(fields: Json) -> Trigger | None:
    """From a way in, where None is a field that was left out. Empty ones make the trigger that means none."""
    named = {name: value for name in Trigger._fields if (value := fields.get(name)) is not None}
    return Trigger(**named) if named else None


def fault_of(trigger: Trigger) -> str | None:
    """Why one that came from elsewhere cannot act."""
    try:
        checked(trigger)
    except InvalidInput as error:
        return str(error)
    return None
