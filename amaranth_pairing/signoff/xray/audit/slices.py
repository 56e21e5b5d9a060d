"""Mends what nextpnr gets wrong in the slices: some truth tables, and the first contents of memories."""

import re
from collections import Counter

from amaranth_pairing.errors import ToolError

from ...netlist import Cell
from .block import Design, number
from .sites import Site, slice_name

_HALF = 2**32 - 1
_MEMORIES = re.compile(r"SRL\w+|RAM\d+(M|X1[SD])")


def mend_slices(design: Design) -> None:
    for name, cell in design.netlist.items():
        kind = cell["type"]
        if kind.startswith("FD") or _MEMORIES.fullmatch(kind):
            _refuse_inversions(name, cell)
        if kind in ("SRL16E", "SRLC32E"):
            _mend_shift_register(design, name, cell)
        elif kind in ("RAM32M", "RAM64M"):
            _mend_lut_ram(design, name, cell)
        elif kind.startswith(("FDSE", "FDPE")) and "INIT" not in cell["parameters"]:
            # These start at 1 by default, and nextpnr starts them at 0.
            site = design.sites.of(name)
            design.tiles[site.tile][f"{slice_name(site.tile, site.rank)}.{site.bel}.ZINI"] = 0
    _mend_truth_tables(design)


def _refuse_inversions(name: str, cell: Cell) -> None:
    for parameter, text in cell["parameters"].items():
        if parameter.endswith("_INVERTED") and parameter != "IS_C_INVERTED" and number(text):
            raise ToolError(f"{cell['type']} {name}: nextpnr ignores {parameter}")


def _initial(cell: Cell, parameter: str, width: int) -> str:
    """The bits, highest first."""
    return f"{number(cell['parameters'].get(parameter, '0')) or 0:0{width}b}"


def _mend_shift_register(design: Design, name: str, cell: Cell) -> None:
    """nextpnr permutes the stages as if they were a truth table. Each takes two bits of the LUT."""
    is_short = cell["type"] == "SRL16E"
    doubled = "".join(2 * bit for bit in _initial(cell, "INIT", 16 if is_short else 32))
    _fill(design, design.sites.of(name), int(doubled, 2), is_half=is_short)


def _mend_lut_ram(design: Design, name: str, cell: Cell) -> None:
    """nextpnr looks for these contents under another name, and so leaves them 0."""
    for index, letter in enumerate("ABCD"):
        bits = _initial(cell, f"INIT_{letter}", 64)
        if cell["type"] == "RAM64M":
            _fill(design, design.sites.of(f"{name}/DPR{index}"), int(bits, 2), is_half=False)
        else:
            for lane in (0, 1):
                site = design.sites.of(f"{name}/DPR{index}_{lane}")
                _fill(design, site, int(bits[1 - lane :: 2], 2), is_half=True)


def _mend_truth_tables(design: Design) -> None:
    """Where one pin of a LUT serves several inputs, nextpnr runs their names together and misreads them."""
    luts = {name: cell for name, cell in design.routed.items() if cell["type"] == "SLICE_LUTX"}
    sites = {name: design.sites.of(name) for name in luts}
    tenants = Counter((site.tile, site.rank, site.bel[0]) for site in sites.values())
    for name, cell in luts.items():
        if not re.fullmatch(r"LUT\d", cell["attributes"].get("X_ORIG_TYPE", "")):
            continue
        site = sites[name]
        is_half = tenants[site.tile, site.rank, site.bel[0]] > 1
        pins = [cell["attributes"].get(f"X_ORIG_PORT_A{n}", "") for n in range(1, 7)]
        if "I" in pins[5] and (is_half or site.bel[1] == "5"):
            raise ToolError(f"LUT {name} in {site.tile}: nextpnr gives half a LUT a sixth input")
        if any(len(pin) not in (0, 2) for pin in pins):
            _fill(design, site, _truth_table(cell, pins[:5] if is_half else pins), is_half=is_half)


def _truth_table(cell: Cell, pins: list[str]) -> int:
    function = number(cell["parameters"].get("INIT", "0")) or 0
    weights = [sum(1 << int(n) for n in re.findall(r"I(\d)", pin)) for pin in pins]
    table = 0
    for row in range(2 ** len(pins)):
        inputs = sum(weight for n, weight in enumerate(weights) if row >> n & 1)
        table |= (function >> inputs & 1) << row
    return table


def _fill(design: Design, site: Site, bits: int, *, is_half: bool) -> None:
    """Set a LUT, or the half of it that the site's output reads: the lower for O5, the upper for O6."""
    settings = design.tiles[site.tile]
    feature = f"{slice_name(site.tile, site.rank)}.{site.bel[0]}LUT.INIT"
    if is_half:
        shift = 32 if site.bel[1] == "6" else 0
        bits = settings.get(feature, 0) & ~(_HALF << shift) | bits << shift
    settings[feature] = bits
