"""The open FPGA flow: reports (docs/flow.md), bitstreams (docs/boards.md) and Verilog (docs/export.md).

    core = get_core("lightweight", target="ecp5")
    print(report(core.create(), device="LFE5U-25F").luts)
    export(core, "gateware", bus="wishbone")
    build_bitstream(BoardTop(get_board("orangecrab"), core, mhz=48), Path("pairing.bit"))

reporting.py, netlist.py   a component's area and clock, and its netlist as a file
devices.py                 parts and boards by name
stages/                    the runs of Yosys and nextpnr that all of these share
bitstreams/                a board's top level, and its build
exports/                   Verilog with a testbench and a C driver
known_answer.py            the case that a testbench and selftest.py check
naming.py                  default names, which tell designs apart

What differs between FPGA families is in `amaranth_pairing.targets`.
"""

from amaranth_pairing.targets import Device, FitError, Resources, ecp5, ice40

from .bitstreams.board import Board, BoardTop
from .bitstreams.build import Bitstream, build_bitstream, load_bitstream
from .devices import find_device
from .exports.files import export
from .known_answer import KnownAnswer
from .reporting import Report, report

__all__ = [
    "ICE40_UP5K",
    "LFE5U_85F",
    "Bitstream",
    "Board",
    "BoardTop",
    "Device",
    "FitError",
    "KnownAnswer",
    "Report",
    "Resources",
    "build_bitstream",
    "export",
    "find_device",
    "load_bitstream",
    "report",
]

#: The `Device` of the ULX3S, on which an ECP5 report is routed by default.
LFE5U_85F = ecp5.LFE5U_85F
#: The `Device` of the iCEBreaker, on which an iCE40 report is routed by default.
ICE40_UP5K = ice40.ICE40_UP5K
