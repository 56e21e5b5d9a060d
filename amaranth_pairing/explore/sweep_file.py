"""`sweep.json`. A file that one release writes must open in every later one."""

import contextlib
import dataclasses
import json
import os
import re
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import cast

from amaranth_pairing._fields import describe, naming, read_list, read_member, read_object
from amaranth_pairing._json import parse_json
from amaranth_pairing.errors import InputError, UsageError

from .results import Sweep
from .rows import Row

FORMAT = "amaranth-pairing sweep"
VERSION = 2
MAX_FILE_BYTES = 16 << 20
# Lists and objects take far more memory than their text.
_MAX_BRACKETS = 8000
# Every JSON reader keeps an integer below this exactly.
_MAX_NUMBER = 1 << 53


def sweep_bytes(sweep: Sweep, rows: Sequence[Row]) -> bytes:
    """`rows` follow from the rest. They are there for other programs, and the reader ignores them."""
    document = {"format": FORMAT, "version": VERSION, **vars(sweep), "rows": rows}
    return json.dumps(document, default=vars, indent=1).encode() + b"\n"


def read_sweep(path: str | os.PathLike[str]) -> Sweep:
    """Read the ``sweep.json`` that ``amaranth-pairing explore`` wrote, in this release or an earlier one.

    Raises
    ------
    UsageError
        If the file cannot be opened.
    InputError
        If it is not a sweep, or is damaged.
    """
    try:
        with open(os.fspath(path), "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {os.fspath(path)}: {error.strerror}") from None
    with naming(os.fspath(path)):
        return _checked(cast(Sweep, _typed(Sweep, _document(data), "the sweep")))


def _document(data: bytes) -> Mapping[str, object]:
    if len(data) > MAX_FILE_BYTES or data.count(b"[") + data.count(b"{") > _MAX_BRACKETS:
        raise InputError("it is too large to be a sweep")
    try:
        document = parse_json(data)
    except InputError as error:
        is_ours = FORMAT.encode() in data.replace(b"\0", b"")
        verdict = "the sweep is no valid JSON; it was edited or cut short" if is_ours else "it is no sweep"
        raise InputError(f"{verdict}: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("it is no sweep; `amaranth-pairing explore` writes one")
    if (version := _typed(int, document.get("version"), "version")) not in (1, VERSION):
        raise InputError(f"its format has version {version}, and this release reads versions 1 to {VERSION}")
    if version == 1 and isinstance(question := document.get("question"), dict):
        # It had no choice of these.
        question.update(entries=["pairing"], multiplier=None)
    return document


def _typed(kind: object, value: object, place: str) -> object:
    """The value as the type that a field of `results` declares."""
    if isinstance(kind, types.UnionType):
        return None if value is None else _typed(typing.get_args(kind)[0], value, place)
    if typing.get_origin(kind) is tuple:
        items = enumerate(read_list(place, value))
        return tuple(_typed(typing.get_args(kind)[0], item, f"{place}[{n}]") for n, item in items)
    if dataclasses.is_dataclass(kind):
        members, fields = read_object(place, value), dataclasses.fields(kind)
        with naming(place) if kind is not Sweep else contextlib.nullcontext():
            return cast(Callable[..., object], kind)(
                *(_typed(f.type, read_member(members, f.name), f.name) for f in fields)
            )
    if kind is str:
        if not isinstance(value, str):
            raise InputError(f"{place} must be a string, not {describe(value)}")
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"{place} must be a number, not {describe(value)}")
    if not 0 <= value < _MAX_NUMBER or (kind is int and value != int(value)):
        raise InputError(f"{place} cannot be {value!r:.30}")
    return int(value) if kind is int else float(value)


def _checked(sweep: Sweep) -> Sweep:
    if not re.fullmatch(r"0x[0-9a-f]{1,512}", sweep.question.modulus, re.IGNORECASE):
        raise InputError(f"the modulus must be 0x hex, not {sweep.question.modulus!r:.40}")
    if not sweep.mhz:
        raise InputError("mhz cannot be 0")
    if len({point.design for point in sweep.points}) < len(sweep.points):
        raise InputError("a design appears more than once")
    return dataclasses.replace(
        sweep, question=dataclasses.replace(sweep.question, modulus=sweep.question.modulus.lower())
    )
