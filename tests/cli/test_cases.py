"""The reader of case files."""

import json
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from amaranth_pairing import InputError, UsageError
from amaranth_pairing.cli.cases import read_cases, read_point

BIG = 2**380 + 1


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("cases") / "in.json"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [read_point(case, "P", ("x", "y")) for case in read_cases(str(path))]

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("layout", ["%s", "[%s]", '{"curve": 1.5, "cases": [%s]}'])
def test_encodings_and_layouts(read, encoding, layout):
    text = layout % '{\r\n\t"name": "Zoë",\r\n\t"P": ["0x1f", 2]\r\n}' + "\r\n"
    assert read(text.encode(encoding)) == [(31, 2)]


@pytest.mark.parametrize("spelling", [f'"{BIG:#x}"', f'"0X00{BIG:X}"', f'" {BIG} "', f'"00{BIG}"', str(BIG)])
def test_spellings_of_a_number(read, spelling):
    assert read(f'{{"P": [{spelling}, "0xaB"]}}') == [(BIG, 171)]


def test_null_is_infinity_and_no_cases_are_none(read):
    assert read('[{"P": null}, {"P": [0, 0]}]') == [None, (0, 0)]
    assert read('{"cases": []}') == []


@pytest.mark.parametrize(
    ("number", "reason"),
    [
        ("1.0", "is a floating-point number"),
        ("1e3", "is a floating-point number"),
        ("NaN", "is a floating-point number"),
        ("true", "must be an integer, not true"),
        ("null", "must be an integer, not null"),
        ("[1]", "must be an integer, not a list of 1"),
        ("-1", "is negative"),
        ('"-0x1"', "is negative"),
        ('"1f"', "looks like hex without 0x"),
        ('""', "is neither"),
        ('"0x"', "is neither"),
        ('"1_000"', "is neither"),
        ('"0o17"', "is neither"),
        ('"\\u0661"', "is neither"),
        pytest.param("9" * 5000, "is too long", id="long"),
    ],
)
def test_numbers_that_are_refused(read, number, reason):
    with pytest.raises(InputError, match=rf"^P\.y {reason}"):
        read(f'{{"P": [1, {number}]}}')


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{}", "^P is missing; the point at infinity is written null"),
        ('{"p": [1, 2]}', "^P is missing; write 'P', not 'p'"),
        ('{"P": [1, 2, 1]}', r"^P must be \[x, y\] or null, not a list of 3"),
        ('{"P": "12"}', r"^P must be \[x, y\] or null, not a string$"),
        ('{"P": []}', r"^P must be \[x, y\] or null"),
        ('{"P": [1, 2], "P": null}', '^the key "P" appears more than once'),
        ("[null]", "^a case must be an object, not null"),
        ('{"cases": [], "cases": []}', 'in.json: the key "cases" appears more than once'),
        ('{"cases": {}}', "in.json: cases must be a list"),
        ('{"cases": [], "P": null}', "in.json: it has both"),
        ("7", "in.json: expected"),
        (" \n", "in.json: it is empty"),
        ('{"P":\n [0x1, 2]}', "in.json: not JSON at line 2, column 4: a hex number needs quotes"),
        ('{"P": [1, 2,]}', "comma"),
        ('{"P": [1, 2', "ends too soon"),
        ('{"P": null}\n{"P": null}', "several go in one list"),
        ('// mine\n{"P": null}', "no comments"),
        ('```json\n{"P": null}\n```', "Markdown fence"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_files_that_are_refused(read, text, reason):
    with pytest.raises(InputError, match=reason):
        read(text)


def test_deep_nesting_under_the_recursion_limit_that_py_ecc_sets(read):
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(1_000_000)
    try:
        with pytest.raises(InputError, match="nested too deeply"):
            read("[" * 900_000)
        assert sys.getrecursionlimit() == 1_000_000
    finally:
        sys.setrecursionlimit(limit)


def test_a_file_that_cannot_be_read(tmp_path):
    for path in (tmp_path, tmp_path / "absent.json"):
        with pytest.raises(UsageError, match=f"^cannot read {path}: "):
            read_cases(str(path))


def test_a_file_over_the_limit(read, monkeypatch):
    monkeypatch.setattr("amaranth_pairing.cli.files._MAX_FILE_BYTES", 1 << 20)
    with pytest.raises(InputError, match="larger than 1 MiB"):
        read("[" + " " * (1 << 20) + "]")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["P", "cases", "p"]), inner),
    max_leaves=8,
)


@settings(deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(st.binary() | JSON.map(json.dumps))
def test_anything_gives_points_or_a_one_line_reason(read, content):
    try:
        points = read(content)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert all(point is None or min(point) >= 0 for point in points)
