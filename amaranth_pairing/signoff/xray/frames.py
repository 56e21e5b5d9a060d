"""From FASM to the frames that `xc7frames2bit` packs, and back from what `bitread` finds in a bitstream."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator

from amaranth_pairing.errors import ToolError

from .banks import settle_idle_pins
from .database import Bit, Database, Region
from .fasm import Feature, ones, parse

Frames = dict[int, int]
"""The frames that are not blank, by address. Word 0 is the low end of a frame's number."""

BITREAD_OPTIONS = ("-z",)
"""For the text that `compare` takes. Add `--part_file`, `-o` with a file to write, and the bitstream."""

_WORDS = 101
_ECC = 0x1FFF << 50 * 32


def assemble(fasm: str, database: Database) -> Frames:
    """The frames of a design, with what the part and its idle pins need too.

    Raises `ToolError` if a feature is unknown, or two features disagree about a bit.
    """
    tiles = parse(f"{fasm}\n{database.required_features}")
    settle_idle_pins(tiles, database)
    locator = _Locator(database)
    high: Frames = defaultdict(int)
    low: Frames = defaultdict(int)
    for tile, settings in tiles.items():
        for name, value in settings.items():
            for index in ones(value):
                for address, position, level in locator.bits(tile, (name, index)):
                    asked, opposite = (high, low) if level else (low, high)
                    if opposite.get(address, 0) >> position & 1:
                        raise ToolError(
                            f"{tile}.{name} conflicts with another feature over {_place(address, position)}"
                        )
                    asked[address] |= 1 << position
    return dict(high)


def frames_text(frames: Frames) -> str:
    """The file for `xc7frames2bit --frm_file`."""
    lines = []
    for address, frame in sorted(frames.items()):
        words = struct.unpack(f"<{_WORDS}I", frame.to_bytes(4 * _WORDS, "little"))
        lines.append(f"0x{address:08X} " + ",".join(f"0x{word:08X}" for word in words) + "\n")
    return "".join(lines)


def compare(frames: Frames, bits: str) -> None:
    """Raise `ToolError` unless `bits`, which `bitread` wrote, holds these frames and nothing else."""
    found = _read_dump(bits)
    for address in sorted(frames.keys() | found.keys()):
        wanted = frames.get(address, 0)
        for position in ones((wanted ^ found.get(address, 0)) & ~_ECC):
            fault = "lacks" if wanted >> position & 1 else "has a stray"
            raise ToolError(f"the bitstream differs from its FASM: it {fault} {_place(address, position)}")


def _read_dump(text: str) -> Frames:
    before, *dumps = text.split(".frame")
    frames: Frames = {}
    for dump in dumps:
        if match := re.fullmatch(rf" 0x([0-9a-fA-F]+)((?:\s+[0-9a-fA-F]{{8}}){{{_WORDS}}})\s*", dump):
            frames[int(match[1], 16)] = int("".join(reversed(match[2].split())), 16)
    if before.strip() or len(frames) != len(dumps):
        raise ToolError("what bitread wrote is not a list of frames")
    return frames


def _place(address: int, position: int) -> str:
    return f"bit {position % 32} of word {position // 32} in frame 0x{address:08X}"


class _Locator:
    """Finds the bits of features in the frames."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[tuple[str, Feature], tuple[str, list[Bit]]] = {}

    def bits(self, tile: str, feature: Feature) -> Iterator[tuple[int, int, bool]]:
        """The frame's address, the position in it and the level of each."""
        if tile not in self._database.tiles:
            raise ToolError(f"the FASM has a tile {tile}, which {self._database.part} does not")
        entry = self._database.tiles[tile]
        key = entry["type"], feature
        if key not in self._known:
            self._known[key] = self._look_up(tile, feature)
        bus, bits = self._known[key]
        if not bits:
            return
        region = entry["bits"][bus]
        base, start = int(region["baseaddr"], 16), 32 * region["offset"]
        skipped, size = _window(region)
        for frame, position, level in bits:
            if 0 <= position - skipped < size:
                yield base + frame, start + position - skipped, level
            elif level:
                raise ToolError(f"{tile}.{feature[0]} has a bit outside its tile")

    def _look_up(self, tile: str, feature: Feature) -> tuple[str, list[Bit]]:
        entry = self._database.tiles[tile]
        name, index = feature
        sink, _, source = name.partition(".")
        if index == 0 and (sink, source) in self._database.fixed_pips(entry["type"]):
            return "", []
        # The table of RAM contents is large, so it is read last.
        for bus, region in sorted(entry["bits"].items(), key=lambda item: item[0] == "BLOCK_RAM"):
            kind = region["alias"]["type"] if "alias" in region else entry["type"]
            table = self._database.features(kind, bus)
            if feature in table.words:
                return bus, table.bits(feature)
            if index == 0 and (sink, source) in self._database.fixed_pips(kind):
                return "", []
        raise ToolError(f"Project X-Ray does not know the feature {tile}.{name}" + f"[{index}]" * (index > 0))


def _window(region: Region) -> tuple[int, int]:
    """The first of its type's bits that a tile has, and how many. A lone I/O pin has half of a pair's."""
    if "alias" in region:
        return 32 * region["alias"]["start_offset"], 32 * region["words"]
    return 0, 32 * (_WORDS - region["offset"])
