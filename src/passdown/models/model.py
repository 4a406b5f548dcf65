"""What Passdown needs of a language model."""

from functools import cache
from importlib import resources
from string import Template
from typing import NamedTuple, Protocol

from passdown.base.errors import PassdownError
from passdown.base.values import Json


class NoAnswer(PassdownError):
    """The model failed, was refused by its provider, or took too long. Asking again at once would not help."""


class Question(NamedTuple):
    """The text must be enough by itself: not every model can be held to the `schema` of its answer."""

    text: str
    schema: Json | None = None


class Model(Protocol):
    def ask(self, question: Question) -> str:
        """What it said, unchecked."""


class Relay:
    """Any model, reached by a person or an agent who carries the packet to it, and brings this answer back."""

    def __init__(self, answer: str) -> None:
        self._answer = answer

    def ask(self, question: Question) -> str:
        return self._answer


@cache
def prompt(name: str) -> str:
    """One of the data files in `prompts/`."""
    return resources.files("passdown.models").joinpath("prompts", name).read_text("utf-8").strip()


def filled(name: str, **parts: str) -> str:
    """A prompt with its `$parts`. A paragraph that is left empty goes."""
    paragraphs = (Template(paragraph).substitute(parts) for paragraph in prompt(name).split("\n\n"))
    return "\n\n".join(filter(None, paragraphs))
