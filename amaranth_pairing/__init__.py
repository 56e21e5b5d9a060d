"""Pairings and elliptic curves in Amaranth HDL, on an open FPGA flow.
The top-level package holds the errors that all the others raise.

    with connect(get_core("balanced", "bn254")) as driver:
        curve = driver.core.curve
        print(driver.pairing(curve.g1, curve.g2).cycles)

Each package imports only those above it here.

signoff/      the checks after routing: every path's timing, and the 7-series' FASM
curves/       parameters from a seed
formulas/     towers, group laws and pairings, written once for software and hardware
compiler/     from formulas to microcode
targets/      the FPGA families and their parts
arithmetic/   multipliers, adders and the inverter
cores/        datapaths, and the catalog of presets
bus/          registers, AXI, Wishbone, the serial link and streams of jobs
sim/          Verilator, CXXRTL and Amaranth's simulator behind one interface
host/         the driver, for a simulator or a board
protocols/    signatures, proofs and Ethereum's precompiles
flow/         reports, bitstreams and Verilog export
explore/      sweeps over designs
cli/          the command line

All of them share errors.py and the private modules: _tools.py finds and runs outside programs, with
_children.py, _progress.py, _yowasp.py and _tool_tree.py; _debian.py downloads some; _cache.py and _files.py
write to disk; _text.py, _json.py, _toml.py and _fields.py read users' files; and _checks.py checks arguments.
"""

from .errors import InputError, ToolError, ToolkitError, UsageError

__all__ = ["InputError", "ToolError", "ToolkitError", "UsageError"]
