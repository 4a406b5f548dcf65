"""Editing JSON with comments."""

import json

from hypothesis import given
from hypothesis import strategies as st

from passdown.base import jsonc

DOCUMENTS = st.dictionaries(
    st.sampled_from("abc"),
    st.recursive(
        st.one_of(st.integers(), st.text('/*"\\ ', max_size=4)),
        lambda inner: st.one_of(
            st.lists(inner, max_size=2), st.dictionaries(st.sampled_from("abc"), inner, max_size=2)
        ),
        max_leaves=5,
    ),
)


@given(document=DOCUMENTS, indent=st.sampled_from([None, 2, "\t"]), remark=st.sampled_from(["", " // c", " /* , */"]))
def test_a_jsonc_edit_is_undone_exactly(document, indent, remark):
    text = json.dumps(document | {"hooks": {"z": [1]}}, indent=indent).replace("\n", f"{remark}\n")
    for keys, ours, depth in (
        (["hooks", "z"], "ours".__eq__, 2),
        (["hooks", "new", "deep"], None, 1),
        (["top"], None, 0),
    ):
        mine = ours and (lambda item: item == "ours")
        changed = jsonc.put(text, keys, "ours", mine)
        assert "ours" in json.dumps(jsonc.parse(changed).value) and jsonc.remove(changed, keys, mine, depth) == text


@given(text=st.text('{}[],:"/*\n a1', max_size=20))
def test_any_jsonc_is_parsed_or_refused(text):
    try:
        assert isinstance(jsonc.parse(text).value, dict)
    except json.JSONDecodeError as error:
        assert error.lineno >= 1
