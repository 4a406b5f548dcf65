"""What a hook may ask of its own conversation's transcript, which it has no time to read. No words come out."""

import json
import os

from passdown.base.files import tail
from passdown.base.values import as_dict, as_text, encode


def latest_model(transcript: str) -> str | None:
    lines = [line for line in tail(transcript, 256 << 10) if b'"model"' in line and line[:1] + line[-1:] == b"{}"]
    for entry in map(json.loads, reversed(lines)):
        for holder in (entry, entry.get("message"), entry.get("payload")):
            if (model := as_text(as_dict(holder).get("model"))) and not model.startswith("<"):
                return model
    return None


def opens_with(transcript: str, at: str, text: str) -> bool:
    """Whether it starts with a copy of that turn, as a fork or a resumed conversation does."""
    if not os.path.isfile(transcript):
        return False
    with open(transcript, "rb") as file:
        head = file.read(512 << 10)
    return all(mark.encode(errors="replace") in head for mark in (f'"{at}"', encode(text[:40])[1:-1]))
