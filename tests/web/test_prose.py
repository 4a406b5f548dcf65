"""Markdown loses no text, and lets no markup through."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown.web.prose import Prose

PIECES = ["*", "**", "_", "`", "```\n", "\n", "\n\n", " ", "- ", "# ", "> ", "[", "](", ")", "|", "\n-|-\n", "\\", "!"]
HOSTILE = ["<img src=x onerror=y>", "<script>", '"', "javascript:a", "http://h/", "&lt;", "word"]


@given(st.lists(st.sampled_from(PIECES + HOSTILE), max_size=25).map("".join))
def test_any_text_gives_only_our_own_tags(text):
    own = r'</?(p|h3|br|hr|ul|ol|li|pre|code|strong|blockquote|table|thead|tbody|tr|th|td|a)>|<ol start="\d+">'
    rest = re.sub(rf'{own}|<a href="http://[^"<>]*" title="[^"<>]*" rel="noreferrer">', "", Prose(None).markdown(text))
    assert not set(rest) & set('<>"')


@pytest.mark.parametrize("text", ["2**3 and 4**5", "a|b\n-|-\n`x | y`|z", "src/__init__.py", r"**/*.py, **/*.ts \d"])
def test_what_only_looks_like_markdown_stays(text):
    assert html.unescape(re.sub("<[^>]+>", "", Prose(None).markdown(text))) == text


def test_a_file_is_linked_however_it_is_named(repo, memory):
    repo.write("src/__init__.py", "")
    assert Prose(memory).markdown("src/__init__.py and [it](src/__init__.py)").count("/why?path=src%2F__init__.py") == 2
