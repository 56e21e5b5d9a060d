"""How Yosys maps a design to a family, and what the cells of its netlist occupy."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from amaranth_pairing.errors import ToolError
from amaranth_pairing.signoff.netlist import Cell

from .device import Resources


def occupying(resource: str, size: int, kinds: str) -> dict[str, tuple[str, int]]:
    """A part of `Synthesis.sites`, for the cell types that `kinds` lists with spaces between."""
    return dict.fromkeys(kinds.split(), (resource, size))


@dataclass(frozen=True, kw_only=True)
class Synthesis:
    """A family's synthesis.

    Attributes
    ----------
    synth, prepare, map_rams
        Yosys's own script, what runs before it, and what runs before its step `map_ram`.
    sites
        For each cell type, the resource that it occupies and how many of them.
    carry_luts
        Counts the LUT sites that carry cells block although no LUT cell stands there.
    check
        Raises `ToolError` for a cell that Yosys is known to get wrong.
    timed_library
        The cell library with timing arcs, if Yosys has one.
    """

    synth: str
    prepare: tuple[str, ...] = ()
    map_rams: tuple[str, ...] = ()
    sites: Mapping[str, tuple[str, int]] = field(hash=False)
    carry_luts: Callable[[list[Cell]], int] | None = None
    check: Callable[[Cell], None] | None = None
    timed_library: str | None = None

    def commands(self, top: str) -> list[str]:
        synth = f"{self.synth} -top {top}"
        if self.map_rams:
            return [*self.prepare, f"{synth} -run :map_ram", *self.map_rams, f"{synth} -run map_ram:"]
        return [*self.prepare, synth]

    def count(self, cells: list[Cell]) -> Resources:
        used = Counter(luts=self.carry_luts(cells) if self.carry_luts else 0)
        for kind, number in Counter(cell["type"] for cell in cells).items():
            if kind in self.sites:
                resource, size = self.sites[kind]
                used[resource] += size * number
            elif any(word in kind for word in ("LUT", "RAM", "SRL", "DPR", "DSP", "MULT")):
                raise ToolError(f"cannot count the netlist: the size of a {kind} cell is unknown")
        return Resources(used["luts"], used["ffs"], used["dsps"], used["brams"])
