"""A core's description as a TOML file. docs/formats.md has the format.

A file that one release reads must give the same design in every later one. It is only data: nothing in
it is run, and it names no other file.
"""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from amaranth_pairing._checks import require_type
from amaranth_pairing._files import replace_file
from amaranth_pairing._toml import Table, as_integer, check_keys, read_toml, shown
from amaranth_pairing.arithmetic.multipliers import MULTIPLIERS
from amaranth_pairing.curves import Curve, get_curve
from amaranth_pairing.curves.curve_file import curve_of_table, table_of_curve
from amaranth_pairing.curves.seeds import parse_seed
from amaranth_pairing.errors import InputError, ToolkitError, UsageError

from .compose import DATAPATHS, Option, find_curve
from .core import NamedCore
from .description import AnyCurve
from .wide.terms import AUTO

_VERSION = 1
_TEXTS = {
    "name": "mine",
    "core": "balanced",
    "datapath": "wide",
    "target": "ecp5",
    "multiplier": "montgomery",
    "adder": "compact",
}
_LISTS = {"entries": "pairing", "units": "logic"}
_FLAGS = ("distributed_ram", "holds_secrets", "plain_values", "loadable", "ice40")
_EXAMPLES = {
    **{key: f'{key} = "{text}"' for key, text in {**_TEXTS, "curve": "bn254", "modulus": "2^255-19"}.items()},
    **{key: f'{key} = ["{name}"]' for key, name in _LISTS.items()},
}
_KEYS = dict.fromkeys(
    [
        "version",
        *_EXAMPLES,
        "dsp_budget",
        *(key for datapath in DATAPATHS.values() for key in datapath().describe()),
        *(key for multiplier in MULTIPLIERS.values() for key in multiplier.tuning),
    ]
)
_MAX_TEXT, _MAX_NUMBER = 64, 1_000_000


def is_core_file(core: str | os.PathLike[str]) -> bool:
    if isinstance(core, os.PathLike):
        return True
    require_type("core", core, str)
    return core.lower().endswith(".toml")


def read_core_file(path: str | os.PathLike[str]) -> dict[str, Option]:
    """Arguments of `compose`, where `core`, a preset to start from, may stand in the place of `datapath`."""
    return read_toml(path, "core file", _EXAMPLES, _options_of)


def names_a_modulus(core: str | os.PathLike[str]) -> bool:
    """Whether `core` is a file with a curve or a modulus. A user's program must not get a default one."""
    return is_core_file(core) and not read_core_file(core).keys().isdisjoint({"curve", "modulus"})


@contextlib.contextmanager
def naming_the_file(core: str | os.PathLike[str]) -> Iterator[None]:
    """Put a core file's path in front of the reason why its options make no core."""
    try:
        yield
    except (InputError, UsageError) as error:
        if not is_core_file(core):
            raise
        raise type(error)(f"{os.fspath(core)}: {error}") from None


def _options_of(table: Table) -> dict[str, Option]:
    if "family" in table and "seed" in table:
        raise InputError("it has a curve's keys; give a curve file with --curve, or put them under [curve]")
    check_keys(table, _KEYS, _VERSION)
    if ("core" in table) == ("datapath" in table):
        raise InputError(f"it needs one of the lines {_EXAMPLES['core']} and {_EXAMPLES['datapath']}")
    return {key: _option(key, value) for key, value in table.items() if key != "version"}


def _option(key: str, value: object) -> Option:
    if key == "curve":
        return _curve(value)
    if key == "modulus":
        return _modulus(value)
    if key in _TEXTS:
        return _text(key, value) if key == "name" else _text(key, value).lower()
    if key in _LISTS:
        names = value.split(",") if isinstance(value, str) else value
        if not isinstance(names, list):
            raise InputError(f"{key} must be a list of names, as in {_EXAMPLES[key]}, not {shown(value)}")
        return tuple(_text(key, name).lower() for name in names)
    if key == "terms" and isinstance(value, str) and value.strip().lower() == AUTO:
        return AUTO
    if key in _FLAGS:
        if not isinstance(value, bool):
            raise InputError(f"{key} must be true or false, without quotes, not {shown(value)}")
        return value
    if not 0 <= (number := as_integer(key, value)) <= _MAX_NUMBER:
        raise InputError(f"{key} must be from 0 to {_MAX_NUMBER:,}, not {number!s:.20}")
    return number


def _text(key: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{key} takes a name, as in {_EXAMPLES[key]}, not {shown(value)}")
    if not (0 < len(text := value.strip()) <= _MAX_TEXT and text.isprintable()):
        raise InputError(f"{key} must have 1 to {_MAX_TEXT} printable characters, unlike {shown(value)}")
    return text


def _modulus(value: object) -> int:
    try:
        return parse_seed(value) if isinstance(value, str) else as_integer("modulus", value)
    except InputError:
        raise InputError(f"cannot read the modulus {shown(value)}; write {_EXAMPLES['modulus']}") from None


def _curve(value: object) -> AnyCurve:
    if isinstance(value, dict):
        try:
            return curve_of_table(value)
        except InputError as error:
            raise InputError(f"under [curve], {error}") from None
    if not isinstance(value, str):
        raise InputError(f"curve must be a name, FAMILY:SEED or a table, not {shown(value)}")
    if is_core_file(value) or {"/", "\\"} & set(value):
        raise InputError("a core file stands alone; put the curve file's keys under [curve]")
    return find_curve(value.strip())


def _has_its_name(curve: Curve) -> bool:
    try:
        return get_curve(curve.name) == curve
    except ToolkitError:
        return False


def _lines(table: Table) -> list[str]:
    # TOML writes these texts, numbers, flags and lists as JSON does.
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]


def core_file_bytes(core: NamedCore) -> bytes:
    options, curve = core.description.describe(), core.curve
    if options is None or core.description.entry_points or core.given:
        raise UsageError("a core file holds no code: neither your own units or entry points, nor an image")
    _text("name", core.description.name)
    lines = ["# A core of amaranth-pairing, for --core.", *_lines({"version": _VERSION, **options})]
    if curve is None:
        lines += _lines({"modulus": hex(core.description.modulus)})
    elif isinstance(curve, Curve) and not _has_its_name(curve):
        lines += ["", "[curve]", *_lines(table_of_curve(curve))]
    else:
        lines += _lines({"curve": curve.name})
    return "".join(f"{line}\n" for line in lines).encode()


def write_core_file(core: NamedCore, path: str | os.PathLike[str]) -> None:
    """Store a core's description, from which `get_core` and ``--core`` make the same core.

    docs/formats.md has the format.

    Raises
    ------
    UsageError
        If the core has an image, or units or entry points of your own; or if ``path`` does not end in
        ``.toml`` or cannot be written.
    """
    if not is_core_file(os.fspath(path)):
        raise UsageError(f"a core file's name must end in .toml, unlike {os.fspath(path)!r}")
    replace_file(Path(path), core_file_bytes(core))
