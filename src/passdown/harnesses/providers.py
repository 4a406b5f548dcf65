"""What headless runs share: reading where a harness's settings send a conversation, and reading its answer."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from io import StringIO
from urllib.parse import urlsplit

from dotenv import dotenv_values

from passdown.base import jsonc
from passdown.base.errors import InvalidInput
from passdown.base.files import read_text
from passdown.base.values import Json, as_dict, encode
from passdown.harnesses.transcript import loads, text_of


def merged(weaker: Json, stronger: Json) -> Json:
    both = {
        name: merged(weaker[name], value)
        for name, value in stronger.items()
        if as_dict(value) and as_dict(weaker.get(name))
    }
    return weaker | stronger | both


def parsed(text: str, source: str) -> Json:
    """Settings that cannot be read may rule a provider out, so they are never passed over."""
    try:
        return as_dict(jsonc.parse(text).value) if text.strip() else {}
    except ValueError as error:
        raise InvalidInput(
            f"nothing is sent, since {source} may choose a provider and does not parse: {error}"
        ) from error


def settings_in(folders: Iterable[str], *names: str) -> Json:
    """Later files override earlier ones."""
    found: Json = {}
    for path in filter(os.path.isfile, (os.path.join(folder, name) for folder in folders for name in names)):
        found = merged(found, parsed(read_text(path), path))
    return found


def only(settings: Json, *names: str) -> Json:
    return {name: settings[name] for name in names if name in settings}


def dotenv_in(folders: Iterable[str], names: Iterable[str], prefixes: tuple[str, ...]) -> dict[str, str]:
    """From the nearest such file, as a harness loads it: the process's own variables stay."""
    paths = (os.path.join(folder, name) for folder in list(folders)[::-1] for name in names)
    path = next(filter(os.path.isfile, paths), None)
    found = dotenv_values(stream=StringIO(read_text(path)), interpolate=False) if path else {}
    return {
        name: value for name, value in found.items() if value and name.startswith(prefixes) and name not in os.environ
    }


def host(address: object) -> str:
    """Without the user or the path, which may hold a key."""
    try:
        return urlsplit(address).netloc.rpartition("@")[2] if isinstance(address, str) else ""
    except ValueError:
        return ""


def is_on(variables: Mapping[str, object], name: str) -> bool:
    return str(variables.get(name, "")).lower() in ("1", "true", "yes", "on")


def answer_in_events(printed: str) -> str:
    """A model may answer in words, though it has the schema's tool."""
    events = [loads(line, Counter()) for line in printed.splitlines()]
    if given := next(
        filter(None, (event.get("structured_output") or event.get("structured_result") for event in events)), None
    ):
        return encode(given)
    messages = (as_dict(event.get("message")) for event in events if event.get("type") == "assistant")
    said = (text_of(message.get("content")) for message in messages if message.get("model") != "<synthetic>")
    return next((text for text in said if text and not text.startswith("[API Error")), "")
