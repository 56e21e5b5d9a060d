"""The wires between the pieces of a design, and how much each matters to the clock."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from amaranth_pairing.signoff.paths import TimingGraph
from amaranth_pairing.signoff.sdf import Pin, Sdf, Wire

from .chip import Chip
from .packed import Packed

# Nets with more sinks are enables and addresses, which say nothing of what belongs together.
MAX_SINKS = 40
# A wire on the critical path gains this much weight at each look, and one at 90% of it under half as much.
_GAIN, _SHARPNESS = 12, 8
_LEAST_GAIN = 3
# The few wires within 2% of the critical path gain far more, since one of them must outpull whole buses.
_PEAK_GAIN, _PEAK_SHARPNESS = 40, 40
# The share of all these gains on a chip with few wires.
_FRUGAL = 1 / 6
# The share of its gains that it keeps, so that a path that has been mended does not stretch again.
_MEMORY, _LONG_MEMORY = 0.85, 0.93
# The best period so far is raised by this factor at each look, in case it cannot be had again.
_FORGETTING = 1.01
_WEAKEST = 0.05
# In picoseconds: a wire before anything is placed, and one that stays within a slice or a chain.
_UNPLACED, _INNER = 1200, 40
_NEVER = -math.inf


class Link(NamedTuple):
    """A net's wire from one node to another, and the number of nodes that the net reaches."""

    driver: int
    sink: int
    net: Pin
    fanout: int


class Web:
    """The nodes are the groups, and then each level of each macro. They lie at `xs` and `ys`, in rows."""

    def __init__(self, packed: Packed, chip: Chip) -> None:
        self._wire_delay, self._surcharge = chip.wire_delay, chip.column_surcharge
        self._memory = _LONG_MEMORY if chip.has_slow_wires else _MEMORY
        levels = [level for macro in packed.macros for level in macro.levels]
        nodes = [*(group.bels for group in packed.groups), *levels]
        self.groups = len(packed.groups)
        self.xs, self.ys = [0.0] * len(nodes), [0.0] * len(nodes)
        node_of = {name: node for node, names in enumerate(nodes) for name in names}

        self.links: list[Link] = []
        link_of: dict[Pin, int] = {}
        for net, pins in packed.nets.items():
            driver = node_of.get(net[0])
            # Pads and clocks have no node, and the cells of one macro cannot come closer.
            far = {
                pin: node_of[pin[0]] for pin in pins if pin[0] in node_of and packed.carry_pin not in pin[1]
            }
            sinks = dict.fromkeys(sink for sink in far.values() if sink != driver)
            if driver is not None:
                numbers = {sink: number for number, sink in enumerate(sinks, len(self.links))}
                self.links += [Link(driver, sink, net, len(sinks)) for sink in sinks]
                link_of |= {pin: numbers[sink] for pin, sink in far.items() if sink in numbers}
        self._urgency = _FRUGAL if chip.has_few_wires else 1.0
        self.gains, self._gain = [0.0] * len(self.links), float(_GAIN)
        self._shortest = math.inf
        self._read_paths(packed, link_of)

    def _read_paths(self, packed: Packed, link_of: dict[Pin, int]) -> None:
        """Number the pins, since the graph is timed many times."""
        wires = [
            Wire(net, pin, 0 if pin in link_of else _INNER)
            for net, pins in packed.nets.items()
            for pin in pins
        ]
        known = {name: packed.rough_timing(cell) for name, cell in packed.cells.items()}
        graph = TimingGraph(packed.cells, Sdf(wires, known), packed.delays)
        numbers = {pin: number for number, pin in enumerate(graph.order)}
        # The last of the delays stands for "no link", and is 0.
        self._edges = [
            (numbers[pin], numbers[sink], ps, link_of.get(sink, -1) if pin in packed.nets else -1)
            for pin in graph.order
            for sink, ps in graph.edges.get(pin, ())
        ]
        self._starts = [graph.starts.get(pin, _NEVER) for pin in graph.order]
        self._ends = [graph.ends.get(pin, _NEVER) for pin in graph.order]

    def guess(self) -> None:
        """Weigh the links before anything is placed."""
        self.reweigh([_UNPLACED] * len(self.links))
        self._shortest = math.inf

    def delays(self) -> list[float]:
        """Each link's, in picoseconds."""
        xs, ys, (base, linear, root, wide_root) = self.xs, self.ys, self._wire_delay
        surcharge = self._surcharge
        lengths = (abs(xs[a] - xs[b]) / surcharge + abs(ys[a] - ys[b]) for a, b, _, _ in self.links)
        return [
            base + linear * length + (wide_root if link.fanout > MAX_SINKS else root) * math.sqrt(length)
            for link, length in zip(self.links, lengths, strict=True)
        ]

    def reweigh(self, delays: Sequence[float]) -> float:
        """Add to the gains of the links on long paths, and give the longest in picoseconds."""
        delays = [*delays, 0]
        behind, ahead = list(self._starts), list(self._ends)
        for source, sink, ps, link in self._edges:
            if (time := behind[source] + ps + delays[link]) > behind[sink]:
                behind[sink] = time
        paths = [0.0] * len(delays)
        for source, sink, ps, link in reversed(self._edges):
            if (time := ahead[sink] + ps + delays[link]) > ahead[source]:
                ahead[source] = time
            if behind[source] + time > paths[link]:
                paths[link] = behind[source] + time
        longest = max(*paths, 1)
        # Against the best so far, since one path gone astray must not make the others seem safe.
        self._shortest = min(self._shortest * _FORGETTING, longest)
        shares = (min(path / self._shortest, 1) for path in paths)
        usual, peak = self._urgency * self._gain, self._urgency * _PEAK_GAIN
        self.gains = [
            self._memory * gain + usual * share**_SHARPNESS + peak * share**_PEAK_SHARPNESS
            for gain, share in zip(self.gains, shares, strict=False)
        ]
        return longest

    def relax(self) -> None:
        """Care more for the length of all wires, and less for the clock."""
        self._gain = max(self._gain / 2, _LEAST_GAIN)

    def pulls(self) -> list[list[tuple[int, float]]]:
        """For each node, its neighbours and their weights. A net's sinks share much of its wire."""
        pulls: list[list[tuple[int, float]]] = [[] for _ in self.xs]
        for (driver, sink, _, fanout), gain in zip(self.links, self.gains, strict=True):
            weight = ((fanout <= MAX_SINKS) + gain) / math.sqrt(fanout)
            if weight > _WEAKEST:
                pulls[driver].append((sink, weight))
                pulls[sink].append((driver, weight))
        return pulls
