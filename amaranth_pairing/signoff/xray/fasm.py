"""FASM, the list of a design's features that nextpnr writes: one `TILE.FEATURE[high:low] = value` a line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from amaranth_pairing.errors import ToolError

Feature = tuple[str, int]
"""A name within a tile, and the index of one of its bits. A plain feature has only bit 0."""

Settings = dict[str, int]
"""The features of one tile, each with its bits as a number. One that is absent is 0."""

_LINE = re.compile(
    r"(?P<tile>\w+)\.(?P<name>[\w.]+)(?:\[(?:(?P<high>\d+):)?(?P<low>\d+)\])?"
    r"(?:\s*=\s*(?:\d*'(?P<base>[bodh]))?(?P<digits>\w+))?"
)
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16, None: 10}


def parse(text: str) -> defaultdict[str, Settings]:
    """The settings of each tile. FASM can only set bits, so lines about one feature add up."""
    tiles: defaultdict[str, Settings] = defaultdict(dict)
    for number, line in enumerate(text.splitlines(), 1):
        if statement := line.partition("#")[0].strip():
            try:
                tile, name, value = _statement(statement)
            except ValueError:
                raise ToolError(f"line {number} of the FASM is malformed: {statement[:100]}") from None
            if value:
                tiles[tile][name] = tiles[tile].get(name, 0) | value
    return tiles


def _statement(text: str) -> tuple[str, str, int]:
    match = _LINE.fullmatch(text)
    if match is None:
        raise ValueError(text)
    tile, name, high, low, base, digits = match.groups()
    value = int(digits or "1", _BASES[base])
    lowest = int(low or 0)
    if value >> (int(high or lowest) - lowest + 1):
        raise ValueError(text)
    return tile, name, value << lowest


def unparse(tiles: Mapping[str, Settings]) -> str:
    return "".join(
        _line(f"{tile}.{name}", value) for tile in tiles for name, value in tiles[tile].items() if value
    )


def _line(feature: str, value: int) -> str:
    width = value.bit_length()
    return f"{feature}\n" if value == 1 else f"{feature}[{width - 1}:0] = {width}'h{value:X}\n"


def ones(value: int) -> Iterator[int]:
    """The indices of the bits that are set."""
    while value:
        lowest = value & -value
        yield lowest.bit_length() - 1
        value ^= lowest
