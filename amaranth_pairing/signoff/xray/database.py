"""Project X-Ray's description of one part: its tiles, their wires, and the bits of their features."""

import csv
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypedDict

from amaranth_pairing.errors import ToolError

from .fasm import Feature


class Alias(TypedDict):
    """A tile that is part of a tile of another type, whose features it uses."""

    type: str
    start_offset: int
    sites: dict[str, str]


class _Words(TypedDict):
    baseaddr: str
    offset: int
    words: int


class Region(_Words, total=False):
    """Where a tile lies on one configuration bus: its first frame, and its words in each frame."""

    alias: Alias


class Tile(TypedDict):
    type: str
    grid_x: int
    grid_y: int
    sites: dict[str, str]
    bits: dict[str, Region]


class Joint(TypedDict):
    """The wires that meet where tiles of two types lie `grid_deltas` apart."""

    tile_types: list[str]
    grid_deltas: list[int]
    wire_pairs: list[list[str]]


class PackagePin(NamedTuple):
    name: str
    bank: str
    site: str
    tile: str
    function: str


class Bit(NamedTuple):
    """What a feature asks of one bit, counted from its tile's first frame and first word."""

    frame: int
    position: int
    value: bool


@dataclass
class FeatureTable:
    """The features of one type of tile on one bus. The bits are parsed on demand, as few are used."""

    words: dict[Feature, list[str]]

    def bits(self, feature: Feature) -> list[Bit]:
        places = ((word.lstrip("!").split("_"), word[0] != "!") for word in self.words[feature])
        return [Bit(int(frame), int(position), value) for (frame, position), value in places]


class Database:
    """`root` holds a folder for each family, and `part` is spelled as in "xc7a35tcsg324-1"."""

    def __init__(self, root: Path, part: str) -> None:
        found = sorted(root.glob(f"*/{part}/part.yaml"))
        if not found:
            raise ToolError(f"Project X-Ray's database in {root} does not have the part {part}")
        self.part = part
        self.part_file = found[0]
        self.folder = self.part_file.parent.parent
        self._features: dict[tuple[str, str], FeatureTable] = {}
        self._fixed_pips: dict[str, dict[tuple[str, str], str]] = {}

    @cached_property
    def fabric(self) -> str:
        """The die, which several devices may share."""
        return self._mapped("devices", self._mapped("parts", self.part, "device"), "fabric")

    @cached_property
    def tiles(self) -> dict[str, Tile]:
        return json.loads(self._read(f"{self.fabric}/tilegrid.json"))

    @cached_property
    def grid(self) -> dict[tuple[int, int], str]:
        """The name of the tile at each place."""
        return {(tile["grid_x"], tile["grid_y"]): name for name, tile in self.tiles.items()}

    @cached_property
    def joints(self) -> list[Joint]:
        return json.loads(self._read(f"{self.fabric}/tileconn.json"))

    @cached_property
    def package_pins(self) -> list[PackagePin]:
        rows = csv.DictReader(self._read(f"{self.part}/package_pins.csv").splitlines())
        return [
            PackagePin(row["pin"], row["bank"], row["site"], row["tile"], row["pin_function"]) for row in rows
        ]

    @cached_property
    def bank_centres(self) -> dict[str, str]:
        """The coordinates, as in "X1Y26", of the tile that holds the settings of each I/O bank."""
        return json.loads(self._read(f"{self.part}/part.json"))["iobanks"]

    @cached_property
    def required_features(self) -> str:
        """The FASM that every design for this part must have."""
        return self._read(f"{self.part}/required_features.fasm", optional=True)

    def features(self, tile_type: str, bus: str) -> FeatureTable:
        if (tile_type, bus) not in self._features:
            suffix = ".block_ram" if bus == "BLOCK_RAM" else ""
            words: dict[Feature, list[str]] = {}
            for line in self._read(f"segbits_{tile_type.lower()}{suffix}.db", optional=True).splitlines():
                tag, *bits = line.split()
                name, _, index = tag.partition(".")[2].rstrip("]").partition("[")
                words[name, int(index or 0)] = bits
            _add_single_registers(words)
            self._features[tile_type, bus] = FeatureTable(words)
        return self._features[tile_type, bus]

    def fixed_pips(self, tile_type: str) -> dict[tuple[str, str], str]:
        """The connections that take no bits, by sink and source: "always", "default" or "hint"."""
        if tile_type not in self._fixed_pips:
            lines = self._read(f"ppips_{tile_type.lower()}.db", optional=True).splitlines()
            fields = (line.replace(".", " ").split() for line in lines)
            self._fixed_pips[tile_type] = {(sink, source): kind for _, sink, source, kind in fields}
        return self._fixed_pips[tile_type]

    def pips(self, tile_type: str) -> list[tuple[str, str]]:
        """Every connection that a tile can make, as sink and source, whether its bits are known or not."""
        pips = json.loads(self._read(f"tile_type_{tile_type}.json"))["pips"].values()
        return [(pip["dst_wire"], pip["src_wire"]) for pip in pips]

    def _mapped(self, table: str, name: str, key: str) -> str:
        """Look in one of two YAML files, which are too plain to need a parser."""
        text = re.sub("[\"']", "", self._read(f"mapping/{table}.yaml"))
        match = re.search(rf"^{re.escape(name)}:\n(?: .*\n)*? +{key}: *(\S+)", text, re.MULTILINE)
        if match is None:
            raise ToolError(f"Project X-Ray's database in {self.folder} gives no {key} for {name}")
        return match[1]

    def _read(self, name: str, *, optional: bool = False) -> str:
        path = self.folder / name
        if path.is_file():
            return path.read_text()
        if optional:
            return ""
        raise ToolError(f"Project X-Ray's database lacks {path}")


def _add_single_registers(words: dict[Feature, list[str]]) -> None:
    """X-Ray has no feature for a DSP's AREG or BREG of 1. Vivado sets the one of `_0`'s bits in frame 27."""
    for (name, _), bits in list(words.items()):
        if name.endswith((".AREG_0", ".BREG_0")):
            words.setdefault((name[:-1] + "1", 0), [bit for bit in bits if bit.startswith("27_")])
