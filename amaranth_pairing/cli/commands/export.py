"""`amaranth-pairing export`: a core as Verilog, with a testbench, a C driver and its register map."""

import argparse
from pathlib import Path

from amaranth_pairing._checks import require_integer
from amaranth_pairing._tools import progress
from amaranth_pairing.bus.streams.array import MAX_CORES
from amaranth_pairing.errors import UsageError
from amaranth_pairing.flow import export

from ..design import Design, Job, add_design_options, choose
from ..known_case import add_case_option, known_from_options
from ..modulus import add_multiplier_options, single_multiplier
from ..options import Subparsers

_DESCRIPTION = """\
Write a core, an array of cores or a single multiplier as Verilog, with a self-checking testbench. With a bus
it also gets a C driver and a register map. The command needs Yosys; what it writes needs no Python.

An earlier export of the same name is replaced whole or not at all, and others in the folder are left alone.
If a file of yours is in the way, nothing is written.
"""


def add_parser(subparsers: Subparsers) -> None:
    summary = "write a core or a multiplier as Verilog, with a testbench and a C driver"
    parser = subparsers.add_parser("export", help=summary, description=_DESCRIPTION)
    add_design_options(parser, image=True)
    add_multiplier_options(parser)
    add = parser.add_argument
    add(
        "--bus",
        default="axi",
        help="the host interface: axi, wishbone, uart, or none for the core's own ports (default: axi)",
    )
    add(
        "--cores",
        type=int,
        metavar="N",
        help=f"an array of N cores, from 1 to {MAX_CORES}, behind one AXI4-Stream of jobs. It takes no other "
        "--bus, and a --device must hold all N",
    )
    add(
        "--name",
        help="the name of the top module and the files, and the prefix of the C functions (default: the "
        "core, the curve and the bus, such as balanced_bls12_381_axi. Other options add the target or a "
        "hash that a new release may change, so give a name in scripts)",
    )
    add("--mhz", type=float, help="with --bus uart, the clock that the design will get (default: 60)")
    add("--baud", type=int, help="with --bus uart, the serial rate (default: 1000000)")
    add_case_option(parser)
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.set_defaults(handler=_handle)


def _handle(options: argparse.Namespace) -> int:
    rates = {name: value for name in ("mhz", "baud") if (value := getattr(options, name)) is not None}
    if rates and options.bus != "uart":
        raise UsageError("--mhz and --baud go with --bus uart")
    if options.cores is not None:
        require_integer("cores", options.cores, 1, MAX_CORES)
    design = Design.of(options)
    if hardware := single_multiplier(design, options, options.cores or 1):
        known = known_from_options(None, options)
    else:
        hardware, _ = choose(design, Job(cores=options.cores))
        known = known_from_options(hardware, options)
        # Its operands go into the testbench and the driver.
        known = known and known.without_secrets(hardware)
    chosen = {"bus": options.bus, "cores": options.cores, "name": options.name, **rates}
    for path in export(hardware, options.output, known, progress=progress, **chosen):
        print(path)
    return 0
