"""The delays of a routed design, from the SDF file that nextpnr writes: an entry a line, in picoseconds."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .timing import Arc, CellTiming

# A cell's name and a pin's.
Pin = tuple[str, str]

_TRIPLE = re.compile(r"\((?:-?[\d.]+):(?:-?[\d.]+):(-?[\d.]+)\)")
_EDGE_PIN = re.compile(r"\((?:pos|neg)edge (\S+)\)")
_ESCAPE = re.compile(r"\\(.)")


class Wire(NamedTuple):
    driver: Pin
    sink: Pin
    ps: int


@dataclass
class Sdf:
    wires: list[Wire] = field(default_factory=list)
    cells: dict[str, CellTiming] = field(default_factory=dict)


def read_sdf(path: Path, clock_pins: str) -> Sdf:
    """SDF spells a delay from the clock as any other path, so only `clock_pins` tell them apart."""
    sdf, cell, is_clock = Sdf(), CellTiming(), re.compile(clock_pins).fullmatch
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            keyword, _, rest = line.strip().partition(" ")
            if keyword == "(INSTANCE":
                cell = sdf.cells[_plain(rest.removesuffix(")"))] = CellTiming()
            elif keyword == "(INTERCONNECT":
                sdf.wires.append(_wire(rest))
            elif keyword == "(IOPATH":
                source, sink, delays = rest.split(" ", 2)
                arcs = cell.launches if is_clock(_plain(source)) else cell.paths
                arcs.append(Arc(_plain(source), _plain(sink), max(_slowest(delays))))
            elif keyword == "(SETUPHOLD" and rest.startswith("(posedge"):  # A falling pin has the same.
                pin, clock = map(_plain, _EDGE_PIN.findall(rest))
                setup, _hold = _slowest(rest)
                cell.setups.append(Arc(pin, clock, setup))
    return sdf


def _plain(name: str) -> str:
    return _ESCAPE.sub(r"\1", name) if "\\" in name else name


def _slowest(text: str) -> list[int]:
    """The maximum of each (minimum:typical:maximum)."""
    return [round(float(number)) for number in _TRIPLE.findall(text)]


def _wire(text: str) -> Wire:
    driver, sink, delays = text.split(" ", 2)
    return Wire(_pin(driver), _pin(sink), max(_slowest(delays)))


def _pin(path: str) -> Pin:
    cell, _, pin = _plain(path).rpartition("/")
    return cell, pin
