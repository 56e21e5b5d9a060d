"""The accounts of one hard block: each of its parameters, pins and features must be claimed by a rule."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NoReturn, TypeVar

from amaranth_pairing.errors import ToolError

from ...netlist import Cell
from ..database import Database
from ..fasm import Settings
from .sites import Sites
from .wiring import Source, Wiring

_Choice = TypeVar("_Choice", int, str)
_LEVELS = (Source.LOW, Source.HIGH)


def number(text: str) -> int | None:
    """The value of a parameter that is a vector. Undefined bits are 0, as nextpnr takes them."""
    return int(re.sub("[xz]", "0", text), 2) if re.fullmatch("[01xz]+", text) else None


class Design:
    """A FASM, which is mended in place, beside the netlist that it should express."""

    def __init__(
        self,
        tiles: defaultdict[str, Settings],
        netlist: Mapping[str, Cell],
        routed: Mapping[str, Cell],
        database: Database,
    ) -> None:
        self.tiles = tiles
        self.netlist = netlist
        self.routed = routed
        self.database = database
        self.sites = Sites(routed, database)
        self.wiring = Wiring(tiles, database)
        # The cell, the port and the index that drive each net.
        self.drivers = {
            net: (name, port, index)
            for name, cell in netlist.items()
            for port, nets in cell["connections"].items()
            if cell["port_directions"][port] == "output"
            for index, net in enumerate(nets)
        }


class Block:
    def __init__(self, design: Design, name: str) -> None:
        self.design = design
        self.name = name
        self.cell = design.netlist[name]
        self.site = design.sites.of(name)
        self.tile_type = design.database.tiles[self.site.tile]["type"]
        self._settings = design.tiles[self.site.tile]
        self._table = design.database.features(self.tile_type, "CLB_IO_CLK")
        self._parameters: set[str] = set()
        self._ports: set[str] = set()
        self._features: set[str] = set()

    def refuse(self, problem: str) -> NoReturn:
        raise ToolError(f"{self.cell['type']} {self.name} in {self.site.tile}: {problem}")

    def text(self, parameter: str) -> str | None:
        self._parameters.add(parameter)
        return self.cell["parameters"].get(parameter)

    def number(self, parameter: str, default: int = 0) -> int:
        text = self.text(parameter)
        value = default if text is None else number(text)
        if value is None:
            self.refuse(f"{parameter} is {text}, which is not a whole number")
        return value

    def choice(self, parameter: str, default: _Choice, others: Collection[int | str] = ()) -> _Choice:
        """A parameter, which is refused unless it has a value whose bits are known."""
        if isinstance(default, int):
            value = self.number(parameter, default)
        else:
            value = self.text(parameter) or default
        if value != default and value not in others:
            self.refuse(f"{parameter} is {value}, for which the FASM cannot be checked")
        return value

    def knows(self, feature: str) -> bool:
        return (feature, 0) in self._table.words

    def has(self, feature: str) -> int:
        self._features.add(feature)
        return self._settings.get(feature, 0)

    def expect(self, feature: str, value: int, reason: str) -> None:
        """Refuse a FASM in which `feature` is not `value`, as the parameter or pin `reason` asks."""
        if difference := self.has(feature) ^ value:
            bit = (difference & -difference).bit_length() - 1
            fault = "lacks" if value >> bit & 1 else "has a stray"
            self.refuse(f"for {reason}, the FASM {fault} {feature}" + f"[{bit}]" * (bit > 0))

    def mend(self, feature: str, value: int) -> None:
        """Overrule nextpnr on a feature that it is known to get wrong."""
        self._features.add(feature)
        self._settings[feature] = int(value)

    def nets(self, port: str, width: int) -> list[int | str]:
        """What an input is connected to. A bit that is open or undriven is "x"."""
        self._ports.add(port)
        nets = self.cell["connections"].get(port, [])
        if len(nets) > width:
            self.refuse(f"{port} has more than {width} bits")
        defined = [net if net in ("0", "1") or net in self.design.drivers else "x" for net in nets]
        return defined + ["x"] * (width - len(nets))

    def expect_pin(self, pin: str, net: int | str, wire: str, *, wanted: int = 0, made: int = 0) -> None:
        """Refuse a FASM that does not bring `net` to `wire`. `wanted` and `made` are the inversions."""
        if net == "x":
            return
        found = self.design.wiring.source((self.site.tile, wire))
        if isinstance(net, int):
            if found is not Source.SIGNAL:
                self.refuse(f"{pin} is a signal, but the FASM gives {wire} {found.value}")
            if wanted != made:
                self.refuse(f"the FASM {'inverts' if made else 'does not invert'} {pin}")
            return
        if found in _LEVELS:
            found = _LEVELS[_LEVELS.index(found) ^ made]
        if found is not _LEVELS[int(net) ^ wanted]:
            self.refuse(f"{pin} is {int(net) ^ wanted}, but the FASM gives {wire} {found.value}")

    def close(self, *prefixes: str) -> None:
        """Refuse what no rule has claimed. The block's features are those with these prefixes."""
        for parameter in sorted(self.cell["parameters"].keys() - self._parameters):
            self.refuse(f"the parameter {parameter} is unknown")
        for port in sorted(self.cell["connections"].keys() - self._ports):
            if self.cell["port_directions"][port] != "output":
                self.refuse(f"the pin {port} is unknown")
        for feature, value in self._settings.items():
            is_unclaimed = value and feature.startswith(prefixes) and feature not in self._features
            if is_unclaimed and not self._is_blank(feature):
                self.refuse(f"the FASM has {feature}, which no parameter or pin asks for")

    def _is_blank(self, feature: str) -> bool:
        """Whether it only names what the bits mean when none is set."""
        return self.knows(feature) and not any(bit.value for bit in self._table.bits((feature, 0)))
