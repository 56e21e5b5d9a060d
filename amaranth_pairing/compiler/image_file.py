"""Reading a microcode image. A file that one release writes must open in every later one."""

import os
from typing import TypeVar, cast

from amaranth_pairing._json import parse_json
from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.montgomery import MontgomeryCurve, find_montgomery_curve
from amaranth_pairing.errors import InputError, ToolkitError, UsageError

from .image import FORMAT, VERSION, Image, checksum_of
from .image_version1 import from_version_1
from .program import Entry, Routine

_MAX_FILE_BYTES = 64 << 20
# An image has one for each routine and each operand. They take far more memory than their text.
_MAX_BRACKETS = 500_000


Fields = dict[str, object]
T = TypeVar("T")


def read_image(path: str | os.PathLike[str]) -> Image:
    """Read an image's file, of this release or an earlier one.

    Raises `UsageError` if the file cannot be opened, and `InputError` if it is damaged or not an image.
    """
    try:
        with open(os.fspath(path), "rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {os.fspath(path)}: {error.strerror}") from None
    try:
        return _image_of(_checked(_parse(data)))
    except ToolkitError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None
    except RecursionError:  # from the checksum, if the parser had just enough room
        raise InputError(f"{os.fspath(path)}: it is nested too deeply") from None


def _parse(data: bytes) -> object:
    if len(data) > _MAX_FILE_BYTES:
        raise InputError(f"it is larger than {_MAX_FILE_BYTES >> 20} MiB, so it is no microcode image")
    if data.count(b"[") + data.count(b"{") > _MAX_BRACKETS:
        raise InputError(f"it has more than {_MAX_BRACKETS:,} lists and objects, so it is no microcode image")
    try:
        return parse_json(data)
    except InputError as error:
        is_ours = FORMAT.encode() in data.replace(b"\0", b"")
        verdict = "the image is damaged or cut short" if is_ours else "it is no microcode image"
        raise InputError(f"{verdict}: {error}") from None


def _checked(document: object) -> Fields:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("it is no microcode image; `amaranth-pairing compile` writes one")
    # The version comes first: a later one may have another checksum.
    if (version := document.get("version")) not in range(1, VERSION + 1):
        raise InputError(f"its format has version {version!r:.20}, and this release reads 1 to {VERSION}")
    if document.pop("checksum", None) != checksum_of(document):
        raise InputError("the image is damaged: its checksum does not match")
    return document


def _whole(value: object, limit: int | None = None) -> int:
    if type(value) is not int or value < 0 or (limit is not None and value >= limit):
        raise ValueError(f"{value!r:.20} is out of range")
    return value


def _a(kind: type[T], value: object) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"{value!r:.20} is no {kind.__name__}")
    return value


def _hex(value: object) -> int:
    return int(_a(str, value), 16)


def _texts(value: object) -> tuple[str, ...]:
    return tuple(_a(str, item) for item in _a(list, value))


def _routine(fields: Fields, words: int) -> Routine:
    counts = (_whole(fields[name]) for name in ("cycles", "products", "additions"))
    return Routine(_a(str, fields["name"]), _whole(fields["address"], words), *counts)


def _entry(fields: Fields, words: int, slots: int) -> Entry:
    inputs, outputs = (
        {_a(str, name): _whole(slot, slots) for name, slot in _a(list, fields[key])}
        for key in ("inputs", "outputs")
    )
    for name in (secrets := _texts(fields["secrets"])):
        if name not in inputs:
            raise ValueError(f"the secret {name!r:.20} is no operand")
    return Entry(_routine(fields, words), inputs, outputs, _texts(fields["faults"]), secrets)


def _curve(fields: Fields) -> Curve | MontgomeryCurve:
    name = _a(str, fields["name"])
    if "family" not in fields and (montgomery := find_montgomery_curve(name)):
        return montgomery
    seed, a, b, i2 = (_hex(fields[key]) for key in ("seed", "a", "b", "i2"))
    v2, xi, g1, g2 = (
        list(map(_hex, _a(list, fields.get(key, [])))) or None for key in ("v2", "xi", "g1", "g2")
    )
    return Curve.from_seed(
        _a(str, fields["family"]), seed, name=name, a=a, b=b, i2=i2, v2=v2, xi=xi, g1=g1, g2=g2
    )


def _description(options: Fields) -> dict[str, int | str | list[str]]:
    for key in ("datapath", "target"):
        _a(str, options[key])
    return {key: v if isinstance(v, int | str) else list(_texts(v)) for key, v in options.items()}


def _image_of(fields: Fields) -> Image:
    """The checksum holds, so only a file that some other program wrote can fail here."""
    try:
        fields = from_version_1(fields) if fields["version"] == 1 else fields
        constants, words = (
            tuple(_whole(_hex(number)) for number in _a(list, fields[name]))
            for name in ("constants", "words")
        )
        slots, machine = _whole(fields["slots"]), cast(dict[str, int | str], _a(dict, fields["machine"]))
        entries = tuple(_entry(entry, len(words), slots) for entry in _a(list, fields["entries"]))
        if not entries:
            raise ValueError("it has no entry point")
        return Image(
            core=_a(str, fields["core"]),
            target=None if fields["target"] is None else _a(str, fields["target"]),
            description=None
            if fields["description"] is None
            else _description(_a(dict, fields["description"])),
            machine=machine,
            modulus=_hex(fields["modulus"]),
            curve=None if fields["curve"] is None else _curve(_a(dict, fields["curve"])),
            built_in=_texts(fields["built_in"]),
            slots=slots,
            registers_used=_whole(fields["registers_used"], _whole(machine["registers"], 1 << 20) + 1),
            entries=entries,
            routines=tuple(_routine(routine, len(words)) for routine in _a(list, fields["routines"])),
            constants=constants,
            words=words,
        )
    except KeyError as error:
        raise InputError(f"the image is malformed: {error} is missing") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"the image is malformed: {error}") from None
