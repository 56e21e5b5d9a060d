"""`amaranth-pairing precompile`: Ethereum's precompiled contracts, from bytes to bytes."""

import argparse

from amaranth_pairing._fields import naming, read_hex
from amaranth_pairing.formulas.entries.selection import group_entries
from amaranth_pairing.protocols import precompile
from amaranth_pairing.protocols.precompiles import CURVE_OF_PRECOMPILE

from ..files import read_plain_text
from ..options import Subparsers
from ..protocol_options import add_protocol_options, driver_for

_DESCRIPTION = """\
Compute a contract of EIP-196, EIP-197, EIP-2537 or EIP-4844 on simulated RTL, or on a board with --port, and
print its output as hex. Where the EIP says that the call fails, the exit status is 3. Standard error gets the
cycles, summed over all starts of the core.
"""


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "precompile", help="compute one of Ethereum's precompiled contracts", description=_DESCRIPTION
    )
    parser.intermixed = True
    parser.set_defaults(handler=_run)
    parser.add_argument(
        "name",
        metavar="NAME",
        type=str.lower,
        choices=CURVE_OF_PRECOMPILE,
        help=f"the contract: {', '.join(CURVE_OF_PRECOMPILE)}",
    )
    parser.add_argument(
        "input",
        metavar="HEX",
        nargs="+",
        help="the input, with or without 0x, spaces and colons; or - for standard input",
    )
    add_protocol_options(parser)


def _needs(name: str) -> tuple[str, ...]:
    if name == "point-evaluation":
        return ("kzg",)
    if "-map-" in name:
        return (f"{name[-2:]}-map",)
    if name.endswith("-pairing"):
        return "product-pair", "product-finish"
    return group_entries("g2" if "-g2-" in name else "g1")


def _run(options: argparse.Namespace) -> int:
    name = options.name
    with naming(name):
        data = read_hex(
            "the input", read_plain_text("-") if options.input == ["-"] else " ".join(options.input)
        )
        with driver_for(options, CURVE_OF_PRECOMPILE[name], _needs(name)) as driver:
            output = precompile(driver, name, data).value
    print(output.hex())
    return 0
