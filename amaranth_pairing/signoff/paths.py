"""Static timing analysis: the longest path from a register to a register, through every kind of cell."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import ToolError
from .netlist import Cell, Module, read_top
from .sdf import Pin, Sdf, read_sdf
from .timing import CellTiming, Delays


class Step(NamedTuple):
    """A cell on a path: when the signal leaves it, in nanoseconds after the first cell's clock.

    The last cell's time is the period that the path needs, with the set-up time and the clock's skew.
    `net` is empty if it has no name.
    """

    ns: float
    cell: str
    site: str
    net: str


@dataclass(frozen=True)
class CriticalPath:
    steps: tuple[Step, ...]

    @property
    def mhz(self) -> float:
        """Rounded down, so that the clock that is shown is one that is met."""
        return math.floor(100_000 / self.steps[-1].ns) / 100

    def __str__(self) -> str:
        lines = [f"{step.ns:7.3f}  {step.cell:18}  {step.site:32}  {step.net}" for step in self.steps]
        return "\n".join([f"The critical path allows {self.mhz:.2f} MHz.", "     ns", *lines, ""])


class TimingGraph:
    """Pins and the delays between them. The times of `starts` and `ends` count from the clock's source."""

    def __init__(self, cells: Mapping[str, Cell], sdf: Sdf, delays: Delays) -> None:
        self.edges: dict[Pin, list[tuple[Pin, int]]] = defaultdict(list)
        self.starts: dict[Pin, int] = {}
        self.ends: dict[Pin, int] = {}
        self.clock_delays: dict[Pin, int] = {}
        self._wire_delays = {wire.sink: wire.ps for wire in sdf.wires}
        wired: dict[str, set[str]] = defaultdict(set)
        constants = {name for name, cell in cells.items() if re.fullmatch(delays.constants, cell["type"])}
        for driver, sink, ps in sdf.wires:
            if driver[0] not in constants:
                self.edges[driver].append((sink, ps))
                wired[driver[0]].add(driver[1])
                wired[sink[0]].add(sink[1])
        self.falling = {name for name, pins in wired.items() if delays.falls(cells[name], pins)}
        for name, pins in wired.items():
            known = sdf.cells.get(name, CellTiming())
            self._add(name, pins, delays.complete(name, cells[name], pins, known))

    def _add(self, name: str, pins: set[str], timing: CellTiming) -> None:
        for source, sink, ps in timing.paths:
            self.edges[name, source].append(((name, sink), ps))
        # A register whose clock stands still neither launches nor captures.
        for clock, pin, ps in timing.launches:
            if clock in pins:
                clock_delay = self.clock_delays[name, pin] = self._wire_delays[name, clock]
                _raise_to(self.starts, (name, pin), clock_delay + ps)
        for pin, clock, ps in timing.setups:
            if clock in pins:
                _raise_to(self.ends, (name, pin), ps - self._wire_delays[name, clock])

    @cached_property
    def order(self) -> list[Pin]:
        """Each pin after all that feed it."""
        waiting = Counter(sink for edges in self.edges.values() for sink, _ in edges)
        order = [pin for pin in self.edges if pin not in waiting]
        for pin in order:
            for sink, _ in self.edges.get(pin, ()):
                waiting[sink] -= 1
                if not waiting[sink]:
                    order.append(sink)
        if looped := next(iter(+waiting), None):
            raise ToolError(f"cannot time the design: a combinational loop feeds the cell {looped[0]!r}")
        return order

    def arrivals(self, falls: bool) -> tuple[dict[Pin, int], dict[Pin, Pin]]:
        """The latest time at each pin that the registers of one edge reach, and the pin before it then."""
        latest = {pin: ps for pin, ps in self.starts.items() if (pin[0] in self.falling) == falls}
        before: dict[Pin, Pin] = {}
        for pin in self.order:
            for sink, ps in self.edges.get(pin, ()):
                if pin in latest and _raise_to(latest, sink, latest[pin] + ps):
                    before[sink] = pin
        return latest, before


def _raise_to(times: dict[Pin, int], pin: Pin, ps: int) -> bool:
    if is_later := pin not in times or ps > times[pin]:
        times[pin] = ps
    return is_later


def critical_path(netlist: Path, sdf: Path, delays: Delays) -> CriticalPath:
    """From the files of nextpnr's --write and --sdf. All registers are taken to share one clock."""
    top = read_top(netlist)
    graph = TimingGraph(top["cells"], read_sdf(sdf, delays.clock_pins), delays)
    edges = (False, True) if graph.falling else (False,)
    if not (found := [path for falls in edges if (path := _longest(top, graph, falls))]):
        raise ToolError("cannot time the design: no path runs from a register to a register")
    return max(found, key=lambda path: path.steps[-1].ns)


def _longest(top: Module, graph: TimingGraph, falls: bool) -> CriticalPath | None:
    """Of the paths that begin at one edge. Those that end at the other have only half a period."""
    latest, before = graph.arrivals(falls)
    periods = {
        pin: (latest[pin] + setup) * (1 if (pin[0] in graph.falling) == falls else 2)
        for pin, setup in graph.ends.items()
        if pin in latest
    }
    if not periods:
        return None
    pins = [max(periods, key=periods.__getitem__)]
    while pins[0] in before:
        pins.insert(0, before[pins[0]])
    times = [latest[pin] - graph.clock_delays[pins[0]] for pin in pins]
    return CriticalPath(_steps(top, pins, times, periods[pins[-1]]))


def _steps(top: Module, pins: list[Pin], times: list[int], period: int) -> tuple[Step, ...]:
    # The names that tools make up begin with a dollar sign, and tell a reader nothing.
    names = {bit: name for name, net in top["netnames"].items() if name[0] != "$" for bit in net["bits"]}

    def step(name: str, ports: Iterable[str], ps: int) -> Step:
        cell = top["cells"][name]
        nets = (names[bit] for port in ports for bit in cell["connections"].get(port, ()) if bit in names)
        # The Xilinx packer's types name a site, and it keeps the netlist's beside them.
        kind = cell["attributes"].get("X_ORIG_TYPE", cell["type"])
        return Step(ps / 1000, kind, cell["attributes"].get("NEXTPNR_BEL", ""), next(nets, ""))

    leaving = zip(pins, pins[1:], times, strict=False)
    steps = [step(name, [pin], ps) for (name, pin), (following, _), ps in leaving if following != name]
    last, _ = pins[-1]
    outputs = (
        port for port, direction in top["cells"][last]["port_directions"].items() if direction == "output"
    )
    return (*steps, step(last, outputs, period))
