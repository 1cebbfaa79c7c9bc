import io
import json
import struct
import tracemalloc
import warnings
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutis import InputError
from cutis.tables.containers import parse_json, unzip


def zipped(members, packing=zipfile.ZIP_DEFLATED):
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(file := io.BytesIO(), "w", packing) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return file.getvalue()


@given(st.dictionaries(st.text("ab.", min_size=1, max_size=4), st.binary()))
def test_members_come_back_up_to_the_limit(members):
    size = sum(map(len, members.values()))
    assert unzip(zipped(members.items()), size) == members
    with pytest.raises(InputError, match="may unpack to"):
        unzip(zipped(members.items()), size - 1)


def test_a_member_that_understates_its_size_is_not_inflated():
    size = 30_000_000
    content = zipped([("a", bytes(size))]).replace(struct.pack("<I", size), struct.pack("<I", 10))
    tracemalloc.start()
    with pytest.raises(zipfile.BadZipFile):
        unzip(content, 100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 10


@pytest.mark.parametrize(
    ("members", "packing", "cause"),
    [
        ([("a", "1")], zipfile.ZIP_BZIP2, "only deflate"),
        ([("a", "1"), ("a", "2")], zipfile.ZIP_STORED, "same name"),
        ([(str(number), "") for number in range(10_001)], zipfile.ZIP_STORED, "10,000 parts"),
    ],
)
def test_archives_that_are_refused(members, packing, cause):
    with pytest.raises(InputError, match=cause):
        unzip(zipped(members, packing), 100)


@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_json_is_nested_50_deep_at_most(opening, closing):
    assert parse_json(deepest := opening * 50 + b"1" + closing * 50) == json.loads(deepest)
    for depth in (51, 100_000):
        with pytest.raises(InputError, match="50 deep"):
            parse_json(opening * depth + b"1" + closing * depth)
