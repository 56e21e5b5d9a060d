"""A board's netlist for Xilinx's placers: JSON for nextpnr-xilinx, and EDIF for Vivado."""

import dataclasses
import json
import re
from pathlib import Path

from amaranth_pairing._cache import cached_directory, digest
from amaranth_pairing._progress import Progress
from amaranth_pairing.signoff.netlist import Cell, Module
from amaranth_pairing.signoff.xray import prepare
from amaranth_pairing.targets import get_target
from amaranth_pairing.targets.synthesis import Synthesis

from ..stages.synthesis import Netlist, run_yosys

NETLISTS = ("top.json", "top.edif")

# The others mean nothing to a placer, and some hold the paths of Yosys's own files.
_KEPT_ATTRIBUTES = {"top", "blackbox", "keep", "ASYNC_REG", "DONT_TOUCH"}
_CONVERSION = (
    "read_json netlist.json",
    # Each placer has its own idea of an undefined bit.
    "setundef -zero -params",
    # Amaranth marks a synchroniser's nets, and Vivado looks at its flip-flops.
    'setattr -set ASYNC_REG "TRUE" a:ASYNC_REG %ci1:+[Q] t:FD* %i',
    "setattr -unset ASYNC_REG -unset keep w:*",
    "opt_clean -purge",
    # Made-up names hold paths too.
    "rename -enumerate",
    "write_json top.json",
    "write_edif -pvector bra -attrprop top.edif",
)


def board_synthesis(target: str) -> Synthesis:
    """The family's synthesis, kept from turning a synchroniser into a shift register in one LUT."""
    return dataclasses.replace(get_target(target).synthesis, prepare=("setattr -set keep 1 a:ASYNC_REG",))


def convert_netlist(netlist: Netlist, progress: Progress) -> Path:
    """A cache entry that holds the `NETLISTS`."""

    def fill(folder: Path) -> None:
        design = {"modules": _bare(json.loads((netlist.folder / "netlist.json").read_bytes())["modules"])}
        run_yosys("conversion", folder, {"netlist.json": json.dumps(design)}, _CONVERSION, progress)
        (folder / "netlist.json").unlink()
        # Each names the build of Yosys, with the paths of the machine that made it.
        for path in (folder / name for name in NETLISTS):
            path.write_bytes(re.sub(rb'Yosys \d.*"', b'Yosys"', path.read_bytes(), count=1))

    sources = (Path(file).read_bytes() for file in (__file__, prepare.__file__))
    return cached_directory("conversion", digest(netlist.key, *sources), fill)


def _bare(modules: dict[str, Module]) -> dict[str, object]:
    """The top module without Yosys's notes, and the ports of the primitives that it uses."""
    top = modules["top"]
    top["cells"] = {name: cell for name, cell in top["cells"].items() if cell["type"] != "$scopeinfo"}
    for item in (top, *top["cells"].values(), *top["netnames"].values()):
        item["attributes"] = {k: v for k, v in item["attributes"].items() if k in _KEPT_ATTRIBUTES}
    for cell in top["cells"].values():
        _trim_output_values(cell)
    prepare.prepare_netlist(top["cells"])
    library = {
        kind: {"attributes": {"blackbox": 1}, "ports": modules[kind]["ports"]}
        for kind in sorted({cell["type"] for cell in top["cells"].values()})
    }
    return {**library, "top": top}


def _trim_output_values(cell: Cell) -> None:
    """Yosys pads the first and the reset value of a block RAM's outputs beyond the primitive's widths."""
    if cell["type"].startswith(("RAMB18", "RAMB36")):
        width, parameters = int(cell["type"][4:6]), cell["parameters"]
        for name in parameters.keys() & {"INIT_A", "INIT_B", "SRVAL_A", "SRVAL_B"}:
            parameters[name] = parameters[name][-width:]
