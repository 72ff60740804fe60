import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlens.symbols.source_map import SourceMap, SourceMapError, decode_mappings, map_reference
from tests.support.shop import SHOP

DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"


def plain_decode(mappings):
    state = [0] * 5
    for line, segments in enumerate(mappings.split(";")):
        state[0] = 0
        for segment in filter(None, segments.split(",")):
            field = value = shift = 0
            for digit in map(DIGITS.index, segment):
                value, shift = value | (digit & 31) << shift, shift + 5
                if digit < 32:
                    state[field] += -(value >> 1) if value & 1 else value >> 1
                    field, value, shift = field + 1, 0, 0
            if field > 1:
                yield line, state[0], [*state[1:4], state[4] if field == 5 else -1]


@pytest.mark.parametrize("path", sorted(SHOP.rglob("*.map")), ids=lambda path: path.name)
def test_mappings_decode_as_they_do_one_by_one(path):
    mappings = json.loads(path.read_bytes())["mappings"]
    columns = (column.tolist() for column in decode_mappings(mappings.encode()))
    assert list(zip(*columns, strict=True)) == list(plain_decode(mappings))


@given(st.text("ACDg/,;!", max_size=30))
def test_any_mappings_are_read_or_refused(mappings):
    try:
        found = SourceMap(json.dumps({"sources": ["a"], "mappings": mappings})).between((0, 0), (99, 0))
    except SourceMapError:
        return
    assert len(found) == len(list(plain_decode(mappings)))


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{}", '{"sources": 1, "mappings": ""}', '{"sections": [{}]}', "[" * 10**5],
    ids=lambda text: text[:20],
)
def test_other_json_is_refused(text):
    with pytest.raises(SourceMapError):
        SourceMap(text)


def test_only_the_closing_comment_names_the_map():
    assert map_reference("f();\n//# sourceMappingURL=a.map\r\n//# debugId=1\n") == "a.map"
    assert map_reference("f();/*# sourceMappingURL=a.map */") == "a.map"
    assert map_reference("const text = `\n//# sourceMappingURL=a.map\n`;\nf();") is None
