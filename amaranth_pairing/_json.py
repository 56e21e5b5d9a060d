"""JSON from a user's file: the standard parser, within limits, and the cause of a refusal."""

import contextlib
import json
import re
import sys
from collections.abc import Iterator

from ._fields import MAX_DIGITS, Object
from ._text import PEM_MARK, decode_text, wrapped_key
from .errors import InputError

CALL_DATA = "it is Solidity call data; give the JSON files that it was made from"

# A parsed value can take a hundred times the memory of its text, so the size of a file is no bound.
_MAX_VALUES = 1 << 23
_MAX_RECURSION = 2000
# The points A and B as `snarkjs zkey export soliditycalldata` prints them, or eight words of the ABI.
CALL_DATA_START = re.compile(r'\s*+(?:\[[\s"\w]++,[\s"\w]++\]\s*+,\s*+\[\s*+\[|0x[0-9a-fA-F]{512})')
_GLANCE = 1000


def parse_json(data: bytes | bytearray, *, is_line: bool = False) -> object:
    """The one value in a file, or in a line. `read_object` refuses an object of it that repeats a key."""
    text = decode_text(data)
    if not text or text.isspace():
        raise InputError("it is empty")
    if sum(map(text.count, ",[{")) > _MAX_VALUES:
        raise InputError(f"it has more than {_MAX_VALUES:,} values, which is the limit")
    try:
        with _bounded_recursion():
            return json.loads(text, object_pairs_hook=_object, parse_int=_integer)
    except json.JSONDecodeError as error:
        raise InputError(_cause(error, is_line)) from None
    except RecursionError:
        raise InputError("it is nested too deeply") from None


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    return members if len(members) == len(pairs) else Object(pairs)


def _integer(digits: str) -> int | str:
    """One that is too long to convert stays text, and is refused only if a field that we read holds it."""
    return int(digits) if len(digits) <= MAX_DIGITS else digits


@contextlib.contextmanager
def _bounded_recursion() -> Iterator[None]:
    """Importing py_ecc raises Python's limit beyond what the parser's stack holds."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(min(limit, _MAX_RECURSION))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _cause(error: json.JSONDecodeError, is_line: bool) -> str:
    text, position = error.doc, error.pos
    if PEM_MARK in text:
        return f"it holds {wrapped_key('PEM')}"
    if CALL_DATA_START.match(text):
        return CALL_DATA
    before = text[max(position - _GLANCE, 0) : position].rstrip()[-1:]
    after = text[position : position + _GLANCE].lstrip()
    if not after:
        reason = "it ends too soon"
    elif before == "0" and after[0] in "xX":
        reason = 'a hex number needs quotes, as in "0x1f"'
    elif before == "," and after[0] in "]}":
        reason = "a comma comes before a closing bracket"
    elif before in ("]", "}") and after[0] in "[{":
        reason = "more follows a value" + ("" if is_line else "; several go in one list, with commas between")
    elif after.startswith(("//", "/*", "#")):
        reason = "JSON has no comments"
    elif after.startswith("```"):
        reason = "remove the Markdown fence around it"
    else:
        reason = error.msg.removesuffix(" at")
    if is_line:
        return f"not JSON at column {error.colno}, where each line must be one whole object: {reason}"
    return f"not JSON at line {error.lineno}, column {error.colno}: {reason}"
